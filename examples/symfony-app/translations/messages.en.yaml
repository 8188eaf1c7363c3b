library: The library
log_in: Log in
log_out: Log out
books:
    also: By the same author
    borrow: Borrow it
    found: '{0} No books|{1} One book|[2,Inf[ %count% books'
loans:
    owed: You owe %amount%.
    renew: Renew
    return: Return
    title: "%name%'s loans"
staff:
    add: Add a book
    title: Overdue loans
done:
    lent: Enjoy the book.
    renewed: You may keep it longer.
    returned: Thank you.
refused:
    incomplete: A book needs a title and an author.
    on_loan: This book is on loan.
    renewal: This loan cannot be renewed.
    too_many: Return a book first.
