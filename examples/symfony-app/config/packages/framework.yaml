framework:
    secret: '%env(APP_SECRET)%'
    csrf_protection: true
    http_method_override: false
    default_locale: en
    router:
        utf8: true
    session:
        handler_id: session.handler.native_file
        save_path: '%kernel.project_dir%/var/sessions'
        storage_factory_id: session.storage.factory.native
        cookie_samesite: lax
    translator:
        default_path: '%kernel.project_dir%/translations'
        fallbacks: [en]

twig:
    strict_variables: true
