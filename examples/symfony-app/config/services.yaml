parameters:
    library.loan_days: 21
    library.most_loans: 3
    library.fine_a_day: 25
    library.most_fine: 1000

services:
    _defaults:
        autowire: true
        autoconfigure: true

    App\:
        resource: ../src/
        exclude: [../src/Doctrine/, ../src/Entity/, ../src/Kernel.php, ../src/Lending/Refusal.php]

    App\Lending\Desk:
        arguments: {$loanDays: '%library.loan_days%', $mostLoans: '%library.most_loans%'}

    App\Lending\Fines:
        arguments: ['%library.fine_a_day%', '%library.most_fine%']
