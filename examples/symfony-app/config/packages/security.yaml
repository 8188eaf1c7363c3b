security:
    enable_authenticator_manager: true
    password_hashers:
        App\Entity\Member: {algorithm: bcrypt, cost: 10}
    providers:
        members: {id: doctrine.members}
    firewalls:
        main:
            lazy: true
            form_login: {login_path: login, check_path: login, enable_csrf: true}
            logout: {path: logout, csrf_token_generator: security.csrf.token_manager, csrf_token_id: library}
    access_control:
        - {path: ^/staff, roles: ROLE_LIBRARIAN}
        - {path: ^/loans, roles: ROLE_MEMBER}
