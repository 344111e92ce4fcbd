"""Every secret here is put together from pieces, so that no scanner takes it for a real one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guards.redaction import ANY_MASK, MASK, redact

BODY = "Zq8" + "x7Lm2Pw9Rt4Vb6Nc1Kd3Hf5Jg0Ys8Ue2Ai"
PASSWORD = "hunter" + "2-Xy"
PAGERDUTY = "R02" + "7f3a9c1e" * 3 + "b4d6e"
JWT = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxMjMifQ." + BODY
KEY_HEAD = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_FOOT = "-----END RSA " + "PRIVATE KEY-----"

PREFIXES = (
    "xoxb-1- xapp-1- ghp_ github_pat_ glpat- glsa_ glc_ sk- sk-proj- sk-ant-api03- sk_live_ "
    "whsec_ AIza ya29. npm_ hf_ hvs. dckr_pat_"
)
SHAPED = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "AK" + "IA" + "Q7RT2LM9XW4BN6PD",
    JWT,
    f"{KEY_HEAD}\n{BODY}\nab==\n{KEY_FOOT}",
    f"{KEY_HEAD}\\n{BODY}\\n{KEY_FOOT}",
    f"{KEY_HEAD}\n{BODY}\n{BODY}",
    "4111" + "1111" * 3,
    "4111" + " 1111" * 3,
    "5555-5555" + "-5555-4444",
    "3782 " + "822463 10005",
]

NAMED = [
    "postgres://app:§@db:5432/shop",
    "redis://:§@cache:6379",
    "amqp://me@corp:§@mq/",
    "app:§@tcp(db:3306)/shop",
    "GET /login?user=bo&password=§&next=/cart",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "level=info db_password=§ user=bo",
    "export PGPASSWORD='§'",
    "DB_PASS=§",
    "DB_PASSWORD = §",
    "env `DB_PASSWORD`: `§` → `§`",
    "API_TOKEN: § → §",
    "AWS_SECRET_ACCESS_KEY=§",
    "SECRET_KEY_BASE=§",
    '{"clientSecret": "§", "user": "bo"}',
    "{'api_key': '§'}",
    json.dumps(json.dumps({"password": "§", "user": "bo"}, ensure_ascii=False), ensure_ascii=False),
    '{"name":"DB_PASSWORD","value":"§"}',
    '{"key":"db.password","value":{"stringValue":"§"}}',
    "- name: DB_PASSWORD\n  value: §\n- name: PORT",
    "db:\n  password: §\n  port: 5432",
    "token: |\n  §\nport: 1",
    "<password>§</password>",
    "psql --password § --host db",
    "run --api-key=§ --verbose",
    "curl -s -u admin:§ localhost",
    "mysql -u root -p§ shop",
    "Authorization: Bearer §",
    '"authorization":["Basic §"]',
    "X-Api-Key: §",
    "the password is §, can you check?",
    "The password for the staging db is §.",
    "my api key is “§”",
    "log in with password § please",
    "*Password:* §",
    "pw: §",
    "das Passwort ist §",
    "İİİ пароль: §",
    "密码是§",
    "\x1b[36mpassword\x1b[0m=§ ok",
    "DB_PASSWORD_PROD=§",
    "password\\u003d§",
    '"apiKeys":["§"]',
    "hmac_key=§",
    '{"dsn":"mysql:\\/\\/app:§@db\\/shop"}',
    "next=postgres%3A%2F%2Fapp%3A§%40db",
    "CREATE USER app IDENTIFIED BY '§';",
    "redis-server --requirepass § --port 1",
    "level=info session_id=§ user=bo",
    '{"sessionId":"§","user":"bo"}',
    "GET /cart;jsessionid=§&page=2",
    "Mcp-Session-Id: §",
    "session.id=§ session_key=§",
    "jdbc:oracle:thin:scott/§@db:1521:ORCL",
    "jdbc:oracle:thin:scott/§@//db:1521/shop",
    "jdbc:oracle:oci:scott/§@main",
    "ORA-12154 for scott/§@orcl, retrying",
    "dsn=scott/§@db.corp.example:1521/shop",
    '{"dsn":"c##app/§@10.0.0.7/shop"}',
    "scott/§@(DESCRIPTION=(ADDRESS=(HOST=db)))",
    "sqlplus -s scott/§ @report.sql",
    "Command '['pg_dump', '--password', '§']' returned non-zero exit status 1",
    '"args":["--token","§","--verbose"]',
    json.dumps(json.dumps(["run", "--api-key", "§"], ensure_ascii=False), ensure_ascii=False),
    "args:\n  - --password\n  - §\n  - --verbose",
    "['mysql', '-u', 'root', '-p§', 'shop']",
    '["curl","-u","admin:§","localhost"]',
    '["redis-cli", "-a", "§", "ping"]',
    "[('user', 'bo'), ('password', '§')]",
    "(b'authorization', b'Basic §')",
    '{"password":"§","password_confirmation":"§"}',
    '{"newPassword":"§","passwordConfirm":"§"}',
    "DB_PASSWORD_PRIMARY=§ DB_PASSWORD_EU_WEST=§",
    'body="{\\x22password\\x22:\\x22§\\x22}"',
    "{\\u0022password\\u0022:\\u0022§\\u0022}",
    "{&quot;password&quot;:&quot;§&quot;}",
    "user%5Bpassword%5D=§&commit=1",
    "q=%7B%22password%22%3A%22§%22%7D",
    "q=%257B%2522token%2522%253A%2522§%2522%257D",
    '<add key="DbPassword" value="§" />',
    '<add value="§" key="DbPassword" />',
    "MQTT_PSK=§ BASIC_CREDS=§ DBPW=§ db.password.replica=§",
    "h=Authorization%3A%20Basic%20§",
    "AUTH §",
    "AUTH app §",
    "sent AUTH § to cache:6379",
    'cmd="AUTH §" took=2ms',
    "HELLO 3 AUTH app §",
    '1735689600.1 [0 10.0.0.7:50412] "AUTH" "§"',
    '1735689600.1 [0 10.0.0.7:50412] "auth" "app" "§"',
    '"hello" "3" "auth" "app" "§" "setname" "cart"',
    json.dumps({"log": '[0 10.0.0.7:50412] "AUTH" "§"'}, ensure_ascii=False),
    "db.statement=AUTH § db.system=redis",
    '{"key":"db.statement","value":{"stringValue":"auth app §"}}',
    "redis-cli -h cache auth §",
    "command: { name: 'auth', args: [ '§' ] }",
    "*2\r\n$4\r\nAUTH\r\n$10\r\n§\r\n",
    "*3\\r\\n$4\\r\\nAUTH\\r\\n$3\\r\\napp\\r\\n$10\\r\\n§\\r\\n",
]

KEPT = [
    "trace_id=4bf92f3577b34da6a3ce929d0e0e4736 span_id=00f067aa0ba902b7",
    "span_id=4111" + "1111" * 3,
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "image: registry:5000/shop/cart@sha256:" + "ab12" * 16,
    "request 123e4567-e89b-12d3-a456-426614174000",
    "pods token-service-7d9f8b6c5d-x2x9k and sk-learn-worker-7d9f8b6c5d-x2x9k",
    'sum by (token) (rate(auth_token_errors_total{secret!="",token=~"a.+"}[5m]))',
    '{app="auth"} |= "password=" |= "token:" | json',
    "token expired; max_tokens=100; tokens: 512",
    "invalid token: signature is invalid",
    "failed to refresh token: context deadline exceeded",
    'FATAL: password authentication failed for user "app"',
    "the password is wrong, or the password was rotated. The token is expired.",
    "the password is being changed",
    'secret "db-credentials" not found; secretName: db-credentials',
    "missing bearer token; Basic authentication failed; authorization: denied",
    "auth: 12% errors, token: 0.25, dial auth-token:8080",
    "POST /reset-password: 12% errors; checks pass: 12, fail: 3",
    "PWD=/srv/app CACHE_KEY=cart:42 bypass=on",
    '{"password": null, "token": "", "has_password": true}',
    "DB_PASSWORD=${DB_PASSWORD}",
    "ts=1735689600000000000 ms=1735689600000 ratio=0.4111" + "1111" * 3,
    "order 4111" + "1111" * 2 + "1112",
    "could not load credentials: NoCredentialProviders: no valid providers in chain",
    "validate token: ExpiredJwtException",
    "verify token: java.net.SocketTimeoutException: Read timed out",
    "refresh_token: InvalidGrantError",
    "get token: oauth2: cannot fetch; read token: invalid_grant; token: PERMISSION_DENIED",
    "secret: shop/payment-tls-v2 not found",
    "must be postgresql://USER:PASSWORD@HOST/NAME",
    "page_token=CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA nextToken=8f3Kq92LmZx7",
    "password_file=/run/db password_min_length=12 PASSWORD_ENCODER=bcrypt",
    '{"required":["username","password","email"],"args":["--token","--verbose"]}',
    "['password', 'email'] ['mysql', '-p', 'shop']",
    "git@github.com:acme/shop.git rabbit@mq-0.mq.svc.cluster.local logo@2x.png",
    "deploy@shop.iam.gserviceaccount.com ssh://ci@build.example.com app@db.example.com:5432",
    "2027-01-04 15:20:01 account_id=123456789012 phone: 12% errors, DE00370400440532013000",
    "TOKEN_FILE=/var/run/secrets/v1/token SECRET_NAME=db-credentials-2024-blue",
    "GET /search?key=colour&code=500",
    "authorization: denied for-user-without-role",
    "session_id=42 session=closed sessions=1200; invalid session id: not found",
    "sum by (session_id) (up); SID=ORCL; session: 0x10000a1b2c3d0001",
    "image: shop/session:9fceb02d0ae598e95dc970b74767f19372d61af8",
    "session: session-7d9f8b6c5d-x2x9k",
    'routing_key=orders.created {"routingKey":"payments.eu-west-1.captured.v2.retry"}',
    "routing_key=OrderPaymentAuthorizationFailure",
    "routing_key=orders trace_id=4bf92f3577b34da6a3ce929d0e0e4736",
    "upstream api/v2@10.0.0.4:8080 timed out",
    "AUTH ERR_CONN_RESET",
    "pulled repo/name@sha256:" + "ab12" * 16,
    "pkg/foo@v1.2.3 golang.org/x/net@v0.0.0-20240101-abcdef /go/pkg/mod/a/b@v2.0.0/c.go:12",
    "actions/checkout@v4 acme/shop@main acme/shop@9fceb02 acme/shop@refs/heads/x",
    "@types/node@20.1.0 @acme/ui@rc system.slice/getty@tty1.service",
    'Pulling image "library/nginx@alpine"; uses: acme/shop@my-branch, repo=acme/shop@hotfix-2',
    "GET img/logo@dark.png, open locales/de@formal.json",
    "heap +10737418240 bytes, offset=+21474836480, took +31536000000ms at +2.123456789012",
    "2026-03-01T14:05:06+2026030114, 2026-03-01 14:05:06 +0200 2026-03-01",
    "kafka/broker-1.corp.example@CORP.EXAMPLE",
    "jdbc:oracle:thin:@//db:1521/shop; sqlplus / as sysdba",
    "AUTH failed",
    "sent AUTH command to the cache; at auth/password.go:42 and reset_password.py:17",
    'msg="AUTH timeout" error: AUTH failure',
    "AUTH failed for 10.0.0.7:6379, AUTH took 120ms",
    "AUTH failed: WRONGPASS invalid username-password pair",
    "NOAUTH Authentication required.",
    "ERR AUTH <password> called without any password configured",
    "error during AUTH handshake",
    "AUTH backend unreachable",
    "AUTH request 4bf92f3577b34da6a3ce929d0e0e4736",
    "AUTH trace_id=4bf92f3577b34da6a3ce929d0e0e4736",
    "250-AUTH LOGIN PLAIN; AUTH CRAM-MD5",
    "db.statement=AUTH ? db.system=redis",
    'pod auth auth-7d9f8b6c5d-x2x9k; services "auth" "cart"',
]


@pytest.mark.parametrize("secret", SHAPED)
def test_a_secret_with_a_shape_goes_wherever_it_stands(secret):
    assert redact(f"saw {secret}, then failed") == f"saw {MASK}, then failed"


@pytest.mark.parametrize("place", NAMED)
def test_a_named_secret_goes_and_nothing_else_does(place):
    assert redact(place.replace("§", PASSWORD)) == place.replace("§", MASK)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("the password is §", "swordfish"),
        ("password: §\nuser: bo", "c0rrect horse battery"),
        ("DB_PASSWORD=§", "correct horse battery"),
        ('{"password":"§","n":1}', 'a \\"b\\" c'),
        ("postgres://app:§@db/shop", "p@ss/w:rd#1"),
        ("login password=§ ok", "a,b&c;d"),
        ("Cookie: §", "ref=; remember_me=abc123"),
        ("Cookie: §", 'lang="en"; x=abc123'),
        ("(b'cookie', b'§')", "a=1; b=2"),
        ('{"cvv":"§"} CVC: §', "737"),
        ("sent token: § upstream", "aBcdEfGhiJkLmnOp"),
        ("Cookie: §", "sid=abc123; theme=dark"),
        ("env PAYMENT_API_KEY: § → §", "plainword"),
        ("sent Basic § upstream", "dXNl" + "cjpwYXNzd29yZA=="),
        ("STRIPE_KEY=§", BODY),
        ("TOKEN_GITHUB=§", BODY),
        ("GET /maps?q=a&key=§&z=1", BODY),
        ("GET /callback?code=§", BODY),
        ("Authorization: GenieKey §", BODY),
        ("OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20§", BODY),
        ("SignedHeaders=host, Signature=§", BODY),
        ("https://shop.webhook.office" + ".com/webhookb2/§", f"a-1@b-2/IncomingWebhook/{BODY}"),
        ("tls.key: §", "LS0tLS1C" + "RUdJTiBS" + BODY),
        ("sent bearer § upstream", BODY),
        ("https://§@git.example/shop", BODY),
        ("https://hooks.slack" + ".com/services/§", "T01/B02/" + BODY),
        ("line one\\n§", "ghp_" + BODY),
        ("_shop_session=§; path=/", BODY),
        ("connect.sid=§", f"s%3A{BODY}.{BODY}"),
        ('{"session":"§"}', "123e4567-e89b-12d3-a456-426614174000"),
        ("routing_key=§ status=202", PAGERDUTY),
        ('{"routing_key": "§", "event_action": "trigger"}', PAGERDUTY),
        ("- service_key: §", PAGERDUTY),
        ("notify --integration-key §", PAGERDUTY),
        ("https://events.pagerduty" + ".com/integration/§/enqueue", PAGERDUTY),
        ("scott/§@dbhost", "tiger"),
        *(
            (f"{before}app/§@sales", "hunter2x")
            for before in (
                *("checkout: ", "service=checkout ", "action=", "workflow: ", "push ", "module="),
                *("DB_CONNECT_PATH=", "DATABASE_REF: ", "ORDERS_REPO=", "orders.repo: "),
                *("service=image ", "the job uses ", "path: ", "file="),
            )
        ),
        ("image: app/§@sales login failed", "hunter2x"),
        ("path=scott/§@dbhost", "Tiger!"),
        ("repository: scott/§@db:1521/shop", "tiger"),
        ("ORA-01017 in module: scott/§@dbhost", "tiger"),
        ("scott/§@db:1521/shop", '"p@ss/w rd"'),
        ("jdbc:oracle:thin:scott/§@db:1521:ORCL", "p@ss;1"),
        ("AUTH §", "swordfish"),
        ("sent AUTH § to the cache", "swordfish"),
        ("AUTH default §", "swordfish"),
        ('{"db.statement":"AUTH §"}', "failed"),
        ('"AUTH" "§"', "correct horse's battery"),
    ],
)
def test_an_awkward_secret_goes_whole(place, secret):
    assert redact(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize("text", KEPT)
def test_identifiers_queries_and_prose_survive(text):
    assert redact(text) == text


PERSONAL = [
    ("no user §, giving up", "email", "jane.doe@example.com", "Jane.Doe@Example.COM"),
    ("GET /users/§?x=1", "email", "bo+shop@mail.example.org", "bo%2Bshop%40mail.example.org"),
    ("用户§登录失败", "email", "li@example.cn", "LI@example.cn"),
    ('{"msg":"to\\n§"}', "email", "o'neil@example.ie", "o'neil\\u0040example.ie"),
    ("ssn=§ ok", "id", "078-05-" + "1120", "07805" + "1120"),
    ("checked § twice", "id", "078-05-" + "1120", "078-05-" + "1120"),
    ('{"national_id": "§"}', "id", "QQ123456C", "qq123456c"),
    ("pay § EUR", "account", "DE89370400440532013000", "DE89 3704 0044 0532 0130 00"),
    ("pay § EUR", "account", "BE68539007547034", "BE68 5390 0754 7034"),
    ("accountNumber: §, sent", "account", "12345678", "1234-5678"),
    ("texting § failed", "phone", "+4915112345678", "+49 151 1234-5678"),
    ('{"to":"§"}', "phone", "+14155550132", "+1 (415) 555-0132"),
    ("phone=§ sent", "phone", "+14155550132", "+1 415 555 0132"),
]


@pytest.mark.parametrize(("place", "kind", "value", "respelled"), PERSONAL)
def test_personal_data_becomes_a_token_that_shows_the_same_person(place, kind, value, respelled):
    text = redact(place.replace("§", value))
    token = ANY_MASK.search(text)[0]
    assert text == place.replace("§", token) == redact(place.replace("§", respelled))
    assert token.startswith(f"[{kind}:")


async def test_a_token_outlasts_a_restart_and_differs_by_person_and_installation(new_core):
    tokens = []
    for name in ("ours", "theirs", "ours"):
        await new_core(DATABASE_URL=f"sqlite:///{name}.db")
        tokens.append(redact("ann@example.com bob@example.com").split())

    assert tokens[0] == tokens[2] != tokens[1]
    assert len(set(tokens[0])) == 2


PIECES = [
    *(place.replace("§", value) for place, _, value, _ in PERSONAL),
    *SHAPED,
    *NAMED,
    *KEPT,
    MASK,
    *"\"'`\\\n =:,@[]",
    "password",
    "token",
    "://",
    " → ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "piece",
    [
        *("password=", "pwd=/", "token=“ ", "://a:", "eyJ", "sk-", KEY_HEAD, "4111 ", "\\"),
        *("%22", "a@b.", "a@b.cc ", "'--token', ", "cookie: a=;", "token: Aaa", "AB12 ", "ssn 1"),
        *("session=", "routing_key=", "a/b@", "sqlplus a/", "AUTH ", "AUTH a1b2c3 ", '"AUTH" "'),
    ],
)
def test_a_long_repetitive_line_is_got_through(piece):
    """Quadratic work on any of these would run into the suite's time limit."""
    assert redact(piece * (500_000 // len(piece)) + "\n. done").endswith("done")


@pytest.mark.parametrize("login", ["://a:", "a:", "a/", "sqlplus a/", '"AUTH" "', "session="])
@pytest.mark.parametrize("piece", ["x1", "x@", "x@tcp("])
def test_a_secret_that_never_ends_is_got_through(login, piece):
    assert redact(login + piece * 400_000 + "\n. done").endswith("done")
