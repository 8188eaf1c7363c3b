CREATE TABLE member (id INTEGER PRIMARY KEY, name TEXT, email TEXT UNIQUE, password TEXT, librarian BOOLEAN, owed INTEGER);
CREATE TABLE author (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE book (id INTEGER PRIMARY KEY, title TEXT, author_id INTEGER REFERENCES author);
CREATE TABLE loan (
    id INTEGER PRIMARY KEY, book_id INTEGER UNIQUE REFERENCES book, member_id INTEGER REFERENCES member, due DATE, renewals INTEGER
);

INSERT INTO member VALUES
    (1, 'Imke', 'imke.varnhagen@letters.test', '', FALSE, 0),
    (2, 'Tomas', 't.okonkwo@parcels.test', '', TRUE, 0);
INSERT INTO author VALUES (1, 'Jane Austen'), (2, 'Jules Verne'), (3, 'Mary Shelley');
INSERT INTO book VALUES
    (1, 'Emma', 1), (2, 'Persuasion', 1), (3, 'The Mysterious Island', 2), (4, 'Five Weeks in a Balloon', 2),
    (5, 'Frankenstein', 3), (6, 'The Last Man', 3);
INSERT INTO loan VALUES
    (1, 1, 1, date('now', '-6 days'), 0),
    (2, 3, 1, date('now', '+5 days'), 0),
    (3, 5, 2, date('now', '-90 days'), 1);
