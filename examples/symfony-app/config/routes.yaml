books: {path: /, methods: GET, controller: App\Controller\BookController::list}
book: {path: '/books/{id<\d+>}', methods: GET, controller: App\Controller\BookController::show}
shelf: {path: /shelf.json, methods: GET, controller: App\Controller\BookController::shelf}
add_book: {path: /staff/books, methods: POST, controller: App\Controller\StaffController::addBook}
staff: {path: /staff, methods: GET, controller: App\Controller\StaffController::overdue}

loans: {path: /loans, methods: GET, controller: App\Controller\LoanController::list}
borrow: {path: /loans, methods: POST, controller: App\Controller\LoanController::borrow}
renew: {path: '/loans/{id<\d+>}/renew', methods: POST, controller: App\Controller\LoanController::renew}
give_back: {path: '/loans/{id<\d+>}/return', methods: POST, controller: App\Controller\LoanController::giveBack}

login: {path: /login, controller: App\Controller\SessionController::login}
logout: {path: /logout, methods: POST}
language: {path: '/language/{language<en|fr>}', methods: GET, controller: App\Controller\SessionController::language}
