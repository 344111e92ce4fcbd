"""Which lines of a file a failing line or route depends on, and which edits name a library."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.commits.clues import clues_in
from agent.commits.data_flow import SourceFile
from agent.commits.patches import edits_in
from agent.commits.routes import handler_lines
from agent.commits.ties import named_ties

# In each file, the line with FAILS depends on those with YES, and not on those with NO.
PYTHON = """
LIMIT = 5  # YES
PAGE = 20  # NO
class Cart:
    def load(self):
        self.items = fetch(LIMIT)  # YES
        rows = fetch(PAGE)  # NO
    def total(self, user):
        rate = self.rate(user)  # YES
        label = user.name  # NO
        if not rate:  # YES
            return 0
        cents = sum(self.items) / rate  # FAILS
        rate = 1  # NO
    def rate(self, user):
        return user.tax  # YES
"""
JAVA = """
public class Mailer {
    private final Client client;  // YES
    private int retries = 3;  // NO
    public Mailer(Client client) {
        this.client = client;  // YES
    }
    void send(User user) {
        var to = addressOf(user);  // YES
        client.post(to);  // FAILS
    }
    private String addressOf(User user)
    {
        return user.mail();  // YES
    }
    private String footer() {
        return user.name();  // NO
    }
}
"""
NODE = """
router.get('/a', async (req, res) => {
  const id = req.query.id;  // NO
});
router.post('/b', async (req, res) => {
  const id = req.body.id;  // YES
  res.json(await find(id));  // FAILS
});
"""
KOTLIN = """
enum class State {
    OPEN,  // YES
}
fun label(name: String) = name.trim()  // NO
fun show(row: Row): View {
    return View(
        label(row.name),  // NO
        State.valueOf(row.state),  // FAILS
    )
}
"""
SPRING = """
@RequestMapping("/orders")
class OrderApi {
    @GetMapping("/{id}/refund")
    Refund show(long id) {
        return find(id);  // NO
    }
    @PostMapping("/{id}/refund")
    Refund refund(long id) {
        return pay(id);  // YES
    }
}
"""


def marked(source, word):
    return {at for at, line in enumerate(source.lines) if line.endswith(word)}


@pytest.mark.parametrize(
    "text", [PYTHON, JAVA, NODE, KOTLIN], ids=["python", "java", "node", "kotlin"]
)
def test_a_line_depends_on_what_sets_and_checks_its_names(text):
    source = SourceFile(text)
    found = source.feeding(marked(source, "FAILS")).keys()
    assert (marked(source, "YES") - found, marked(source, "NO") & found) == (set(), set())


def test_a_handler_is_found_by_its_method_and_under_its_prefix():
    source = SourceFile(SPRING)
    found = {*handler_lines("Api.java", source, "POST /api/orders/{orderId}/refund")}
    assert (marked(source, "YES") - found, marked(source, "NO") & found) == (set(), set())
    assert [*handler_lines("Api.java", source, "POST /tickets/{id}/refund")] == []


def test_only_an_upgrade_of_the_library_that_raised_the_error_is_a_tie():
    files = ("/lib/site-packages/flask/app.py", "/app/db.py", "/lib/site-packages/psycopg/sql.py")
    frames = "".join(f'  File "{file}", line 1, in f\n' for file in files)
    clues = clues_in([f"Traceback (most recent call last):\n{frames}TypeError: no redis"])

    def tied(path, lines):
        return [
            tie.detail for tie in named_ties(path, edits_in(f"@@ -1 +1 @@\n{lines}"), clues, ())
        ]

    assert tied("requirements.txt", "+flask==3.1\n+psycopg==3.2\n+redis==5.0") == ["psycopg"]
    assert tied("uv.lock", ' name = "psycopg"\n-version = "3.1"\n+version = "3.2"') == ["psycopg"]


_PIECES = [
    "def f(a):",
    "class A {",
    "a = f(b)",
    "}",
    "x => {",
    "@get('/a')",
    "'",
    "",
    "for a in b:",
]


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(_PIECES))), st.integers(-1, 30))
def test_any_text_gives_lines_of_that_text(rows, line):
    source = SourceFile("\n".join(" " * indent + piece for indent, piece in rows))
    found = source.feeding([line, *handler_lines("a.py", source, "GET /a")])
    assert all(0 < at < len(source.lines) for at in found)
