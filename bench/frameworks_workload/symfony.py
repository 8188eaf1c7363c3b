"""The traffic and the edits for examples/symfony-app."""

import hashlib

from .application import IMKE, MISTYPED, PASSWORD, TOMAS, Application, Change
from .browser import Browser


def secrets(machine: str) -> dict[str, str]:
    return {"APP_SECRET": hashlib.md5(f"{machine} secret".encode()).hexdigest()}


def borrow(browser: Browser) -> None:
    browser.get("/")
    browser.get("/loans", 302)
    browser.get("/login")
    browser.post("/login", _username=IMKE, _password=PASSWORD)
    browser.get("/books/2")
    browser.post("/loans", book=2)
    browser.get("/loans")
    browser.post("/loans/1/return")
    browser.get("/loans")


def go_wrong(browser: Browser) -> None:
    browser.get("/books/5")
    browser.post("/loans", book=5)
    browser.post("/loans", book=4)
    browser.post("/loans", book=6)
    browser.post("/loans", 404, book=99)
    browser.post("/loans", 400, book=6, _csrf_token="stale")
    browser.post("/loans/2/renew")
    browser.post("/loans/2/renew")
    browser.post("/loans/3/return", 403)
    browser.get("/loans")
    browser.get("/loans/2/renew", 405)
    browser.get("/staff", 403)
    browser.get("/books/99", 404)
    browser.get("/nowhere", 404)
    browser.post("/logout")


def work_in_french(browser: Browser) -> None:
    browser.get("/?search=island")
    browser.get("/shelf.json")
    browser.get("/language/fr", 302)
    browser.get("/login")
    browser.post("/login", _username=TOMAS, _password=MISTYPED)
    browser.get("/login")
    browser.post("/login", _username=TOMAS, _password=PASSWORD)
    browser.get("/?search=zzz")
    browser.get("/staff")
    browser.post("/staff/books", title="Middlemarch", author="")
    browser.post("/staff/books", title="Middlemarch", author="George Eliot")
    browser.post("/staff/books", title="Mathilda", author="Mary Shelley")
    browser.get("/books/8")
    browser.post("/loans/4/return")
    browser.get("/loans")


MOST_FINE = "    library.most_fine: 1000\n"

PRODUCTION = Application(
    example="symfony-app",
    database="var/library.sqlite",
    users_table="member",
    dotenv=".env.local",
    secrets=secrets,
    settings={"staging": {"APP_ENV": "prod"}, "laptop": {}},
    console="bin/console",
    deploy=[["cache:warmup"]],
    command=["app:remind"],
    worker=None,
    visits=[borrow, go_wrong, work_in_french],
    bugs={
        "template": [Change("templates/loans.html.twig", "loan|fine|euros", "app.user.owed|euros")],
        "configuration": [Change("config/services.yaml", "fine_a_day: 25", "fine_a_day: 20")],
        "translation": [Change("translations/messages.fr.yaml", "return: Rendre", "return: Prolonger")],
        "route": [Change("config/routes.yaml", "/renew', methods: POST,", "/renew',")],
        "access control": [Change("config/packages/security.yaml", "roles: ROLE_LIBRARIAN", "roles: ROLE_MEMBER")],
        "service": [Change("src/Lending/Desk.php", ">= $this->mostLoans", "> $this->mostLoans")],
        "entity": [Change("src/Entity/Loan.php", "        $this->renewals++;\n", "")],
        "command": [Change("src/Command/RemindCommand.php", "'fine' => $fine", "'fine' => 2 * $fine")],
    },
    job_bugs={},
    harmless={
        "unused env()": [
            Change("config/services.yaml", MOST_FINE, MOST_FINE + "    library.phone: '%env(default::PHONE)%'\n"),
        ],
        "key moved": [
            Change("config/packages/fines.yaml", None, "parameters:\n" + MOST_FINE),
            Change("config/services.yaml", MOST_FINE, ""),
        ],
    },
)
