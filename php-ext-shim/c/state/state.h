/* Copies the state that a call reads besides its arguments: globals, statics, constants and settings. */
#ifndef ASIS_STATE_H
#define ASIS_STATE_H

#include "../values/values.h"

/* class_constants.c */
void asis_learn_class_needs(bool is_recording);
void asis_each_class_need(void (*visit)(asis_bytes name));
void asis_copy_needs_of_objects(asis_capture *given);
uint32_t asis_count_class_needs(void);
void asis_forget_class_needs(void);

/* mentions.c */
void asis_copy_constant(asis_bytes name);
void asis_each_constant(zend_ast *ast, void (*visit)(const zend_string *name, bool may_be_global));
bool asis_copy_mentions(zend_execute_data *frame);

/* settings.c */
void asis_settings_startup(void);
void asis_copy_settings(asis_capture *capture);
void asis_copy_default_locale(void);

/* variables.c */
zval *asis_static_variable(asis_bytes name, bool is_needed, zval **initial);
void asis_copy_variable(uint8_t kind, asis_bytes name);
void asis_copy_request_variable(uint8_t kind, asis_bytes name);
void asis_copy_change(asis_capture *capture, const asis_variable *variable);
void asis_copy_changes(asis_capture *capture);

#endif
