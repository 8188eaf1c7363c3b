"""What a reader, an editor and an administrator do in a wiki. Each response is checked."""

import re
import time
from collections import Counter
from html import unescape
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from wordpress_workload.process import WorkloadError
from wordpress_workload.site import HOST

from .site import ADMIN_PASSWORD, CODE, EDITOR_PASSWORD

HIDDEN_FIELD = re.compile(r'<input (?=[^>]*type="hidden")(?=[^>]*name="([^"]*)")(?=[^>]*value="([^"]*)")')
DRAFTS = {
    "start": "====== Welcome ======\nSee [[team:notes]], [[wiki:syntax|the syntax]] and [[wp>Tea]].\n",
    "team:notes": "===== Café notes =====\n  * **bold** and //東京//\n    - nested((a footnote))\n\n"
                  "^ Tea ^ Price ^\n| green | 3 |\n\n{{wiki:dokuwiki-128.png?32|Logo}} :-) -> (c)\n",
    "team:code": "===== Code =====\n<code php>\necho 'tea' . 1;\n</code>\n> quoted <b>text</b>\n",
}


class Visitor:
    """One browser, with its cookies. It follows redirects."""

    def __init__(self, port: int, pages: Counter[str]) -> None:
        self.base, self.pages = f"http://{HOST}:{port}/", pages
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def ask(self, kind: str, path: str, expected: str, body: bytes | None = None, status: int = 200) -> str:
        try:
            reply = self.opener.open(self.base + path, body, timeout=120)
        except HTTPError as error:
            reply = error
        with reply:
            text: str = reply.read().decode(errors="replace")
        if reply.status != status or expected not in text:
            raise WorkloadError(f"{path} gave status {reply.status}; expected {status} and {expected!r}")
        self.pages[kind] += 1
        return text

    def submit(self, kind: str, page: str, form: str, fields: dict[str, str], expected: str) -> str:
        """Posts the form of `page` that holds the text `form`, with its hidden fields."""
        markup = next(it for it in re.findall(r"<form.*?</form>", page, re.DOTALL) if form in it)
        hidden = {name: unescape(value) for name, value in HIDDEN_FIELD.findall(markup)}
        return self.ask(kind, "doku.php", expected, urlencode(hidden | fields).encode())

    def log_in(self, user: str, password: str) -> str:
        page = self.ask("login", "doku.php?id=start&do=login", "dw__login")
        return self.submit("login", page, "dw__login", {"u": user, "p": password}, "Logged in as")

    def save(self, page_id: str, text: str) -> None:
        editor = self.ask("edit", f"doku.php?id={page_id}&do=edit", "dw__editform")
        editor = self.submit("edit", editor, "dw__editform", {"wikitext": text, "do[preview]": "1"}, "preview")
        fields = {"wikitext": text, "summary": "Tidy up", "do[save]": "1"}
        self.submit("save", editor, "dw__editform", fields, "Last modified")
        self.ask("save", f"lib/exe/taskrunner.php?id={page_id}", "GIF")


def administer(admin: Visitor) -> None:
    admin.log_in("admin", ADMIN_PASSWORD)
    admin.ask("admin", "doku.php?do=admin", "Administration")
    for tool, expected in {
        "acl": "acl_manager", "config": "config__manager", "revert": "Revert Manager",
        "styling": "Template Style", "logviewer": "plugin__logviewer",
    }.items():
        admin.ask("admin", f"doku.php?do=admin&page={tool}", expected)
    users = admin.ask("admin", "doku.php?do=admin&page=usermanager", "user__manager")
    editor = {
        "userid": "erin", "userpass": EDITOR_PASSWORD, "userpass2": EDITOR_PASSWORD,
        "username": "Erin Ünal", "usermail": "erin@example.test", "usergroups": "user", "fn[add]": "1",
    }
    admin.submit("admin", users, "add_userid", editor, "User added successfully")


def edit(editor: Visitor) -> None:
    page = editor.log_in("erin", EDITOR_PASSWORD)
    for page_id, text in DRAFTS.items():
        editor.save(page_id, text)
    # DokuWiki names a revision by its second.
    time.sleep(1.1)
    editor.save("team:notes", DRAFTS["team:notes"].replace("green", "black") + "\n----\nMore tea.\n")
    token = re.findall(r"sectok=(\w+)", page)[0]
    picture = (CODE / "lib/images/license/badge/cc-by.png").read_bytes()
    upload = f"lib/exe/ajax.php?call=mediaupload&ns=team&qqfile=badge.png&sectok={token}"
    editor.ask("media", upload, '"success":true', picture)
    editor.ask("media", "doku.php?do=media&ns=team&image=team:badge.png", "mediamanager__page")
    editor.ask("media", "lib/exe/mediamanager.php?ns=wiki", "media__manager")
    editor.ask("login", "doku.php?do=profile", "dw__register")
    editor.ask("login", f"doku.php?do=logout&sectok={token}", "dw__login")


def read(reader: Visitor) -> None:
    for page_id in ("wiki:welcome", "wiki:dokuwiki", "wiki:syntax", *DRAFTS):
        reader.ask("view", f"doku.php?id={page_id}", "Last modified")
    for kind, path, expected in (
        ("view", "doku.php?id=nowhere", "does not exist"),
        ("view", "doku.php?do=index&idx=team", "index__tree"),
        ("view", "doku.php?id=team:notes&do=backlink", "Backlinks"),
        ("view", "doku.php?id=team:notes&do=export_raw", "More tea"),
        ("view", "doku.php?id=team:code&do=export_xhtml", "quoted"),
        ("view", "lib/exe/css.php?t=dokuwiki", "@media"),
        ("view", "lib/exe/js.php?t=dokuwiki", "DOKU_BASE"),
        ("history", "doku.php?do=recent", "Tidy up"),
        ("history", "doku.php?id=team:notes&do=revisions", "page__revisions"),
        ("history", "doku.php?id=team:notes&do=diff", "diff-addedline"),
        ("search", "doku.php?do=search&q=tea", "search_hit"),
        ("search", "doku.php?do=search&q=caf%C3%A9+-code+%40team", "team:notes"),
        ("search", "doku.php?do=search&q=zzz", "Nothing was found"),
        ("search", "lib/exe/ajax.php?call=qsearch&q=not", "team:notes"),
        ("feed", "feed.php", "<rdf:RDF"),
        ("feed", "feed.php?type=atom1&content=htmldiff", "<feed"),
        ("feed", "feed.php?type=rss2&mode=list&ns=team", "<rss"),
        ("media", "lib/exe/fetch.php?media=team:badge.png", "PNG"),
        ("media", "lib/exe/detail.php?media=wiki:dokuwiki-128.png", "dokuwiki__detail"),
    ):
        reader.ask(kind, path, expected)
    reader.ask("media", "lib/exe/fetch.php?media=none.png", "Not Found", status=404)


def run(port: int) -> dict[str, int]:
    """Returns how many pages of each kind were asked for."""
    pages: Counter[str] = Counter()
    administer(Visitor(port, pages))
    edit(Visitor(port, pages))
    read(Visitor(port, pages))
    return dict(pages)
