"""The traffic and the edits for examples/laravel-shop."""

import base64
import hashlib
from dataclasses import replace

from .application import IMKE, MISTYPED, PASSWORD, TOMAS, Application, Change
from .browser import HOST, Browser


def secrets(machine: str) -> dict[str, str]:
    key = hashlib.sha256(f"{machine} key".encode()).digest()
    return {
        "APP_KEY": f"base64:{base64.b64encode(key).decode()}",
        "RECEIPT_SECRET": hashlib.sha1(f"{machine} receipts".encode()).hexdigest(),
    }


def buy(browser: Browser) -> None:
    browser.get("/")
    browser.get("/articles/blue-ink")
    browser.post("/basket", article=2, count=3)
    browser.get("/basket")
    browser.get("/login")
    browser.post("/login", email=IMKE, password=PASSWORD)
    browser.get("/basket")
    browser.post("/orders", voucher="ink15")
    browser.get("/orders/3")


def go_wrong(browser: Browser) -> None:
    browser.post("/orders")
    browser.get("/articles/blotter")
    browser.post("/basket", article=4, count=21)
    browser.get("/articles/blotter")
    browser.post("/basket", article=4, count=4)
    browser.post("/basket", 419, article=4, count=1, _token="stale")
    browser.get("/articles/typewriter", 404)
    browser.get("/nowhere", 404)
    browser.get("/orders/2", 403)
    browser.get("/orders/1")
    browser.post("/orders/1/return", 409)
    browser.post("/orders/3/return")
    browser.get("/orders")
    browser.post("/logout")


def buy_in_german(browser: Browser) -> None:
    browser.get("/?page=2")
    browser.get("/?search=vellum")
    browser.get("/stock.json")
    browser.get("/stock.json")
    browser.get("/orders", 302)
    browser.get("/login")
    browser.post("/login", email=TOMAS, password=MISTYPED)
    browser.get("/login")
    browser.post("/login", email=TOMAS, password=PASSWORD)
    browser.get("/articles/sealing-wax")
    browser.post("/language", language="de")
    browser.post("/basket", article=1, count=2)
    browser.post("/basket", article=3, count=1)
    browser.post("/basket", article=6, count=5)
    browser.post("/basket/6", _method="DELETE")
    browser.get("/basket")
    browser.post("/orders")
    browser.get("/orders")


RETURN_DAYS = "    'return_days' => 30,\n"

PLAIN = Application(
    example="laravel-shop",
    database="database/shop.sqlite",
    users_table="customers",
    dotenv=".env",
    secrets=secrets,
    settings={"staging": {"APP_ENV": "staging", "APP_URL": f"http://{HOST}"}, "laptop": {"APP_ENV": "local"}},
    console="artisan",
    deploy=[["package:discover"]],
    command=["shop:restock"],
    worker=["queue:work", "--sleep=1"],
    visits=[buy, go_wrong, buy_in_german],
    bugs={
        "template": [Change("resources/views/basket.blade.php", "$bill->total()", "$bill->goods")],
        "configuration": [Change("config/shop.php", "'postage_cents' => 390", "'postage_cents' => 309")],
        "translation": [Change("resources/lang/de/shop.php", "'total' => 'Summe'", "'total' => 'Porto'")],
        "route": [Change("routes/web.php", "->middleware('can:view,order')", "")],
        "validation": [Change("app/Http/Requests/AddToBasket.php", "between:1,20", "between:1,200")],
        "service": [Change("app/Shop/Bill.php", "- $this->discount", "+ $this->discount")],
        "model": [Change("app/Models/Order.php", "addDays", "addWeeks")],
        "command": [Change("app/Console/Commands/Restock.php", "BOX = 12", "BOX = 10")],
    },
    job_bugs={"queued job": [Change("app/Jobs/SendReceipt.php", "CENTS_A_POINT = 200", "CENTS_A_POINT = 100")]},
    harmless={
        "unused env()": [Change("config/shop.php", RETURN_DAYS, RETURN_DAYS + "    'phone' => env('SHOP_PHONE'),\n")],
        "key moved": [
            Change("config/returns.php", None, "<?php\n\nreturn ['days' => 30];\n"),
            Change("config/shop.php", RETURN_DAYS, ""),
            Change("app/Models/Order.php", "shop.return_days", "returns.days"),
        ],
    },
)

CACHED = replace(PLAIN, deploy=[*PLAIN.deploy, ["config:cache"], ["route:cache"], ["view:cache"]])
