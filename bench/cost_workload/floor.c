/* An observer that declines every function: the least that any tracer costs. */
#include "php.h"
#include "zend_observer.h"

static zend_observer_fcall_handlers decline(zend_execute_data *frame)
{
	return (zend_observer_fcall_handlers){NULL, NULL};
}

static PHP_MINIT_FUNCTION(floor)
{
	zend_observer_fcall_register(decline);
	return SUCCESS;
}

zend_module_entry floor_module_entry = {
	STANDARD_MODULE_HEADER, "floor", NULL, PHP_MINIT(floor), NULL, NULL, NULL, NULL, "1", STANDARD_MODULE_PROPERTIES,
};

ZEND_GET_MODULE(floor)
