import base64
import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_review.text.redaction import MASK, find_secrets, redact
from tests.support.secrets import github_token, noise, private_key_lines, web_token

HEX = "0123456789abcdef"

TOKENS = [
    github_token(),
    "github_" + "pat_" + noise(22) + "_" + noise(59),
    "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "sk-" + "ant-api03-" + noise(93) + "AA",
    "sk-" + "proj-" + noise(120),
    "sk-" + noise(32, HEX),
    "sk_" + "live_" + noise(24),
    "xox" + "b-" + noise(12, string.digits) + "-" + noise(24),
    "AI" + "za" + noise(35),
    "ey" + "J" + noise(30) + ".ey" + "J" + noise(60) + "." + noise(43),
    "ey" + "J" + noise(30) + ".." + noise(16) + "." + noise(60) + "." + noise(22),
    web_token() + "\\/" + noise(9),
    "gh" + "p_" + "a" * 36,
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
@pytest.mark.parametrize(
    "around", ["{}", "+{}\n", 'f("a\\n{}")', "用{}登录", "\x1b[1m{}\x1b[0m", "/{}?a", "use {}."]
)
def test_a_known_token_goes_wherever_it_stands(token, around):
    assert redact(around.format(token)) == around.format(MASK)


NAMED = {
    "hunter2": [
        "password = '{}'",
        "DB_PASSWORD={}",
        "  password: {}\n",
        "+password = {}\n",
        "log in with password: {} please",
        "the password is {}.",
        "psql postgres://admin:{}@db.internal/app",
        "redis://:{}@cache:6379",
        "Server=db;Password={};Pooling=true",
        "curl -s -u admin:{} localhost",
        "mysql -u root -p{} app",
        "deploy --password {} --now",
        "CREATE USER app WITH PASSWORD '{}';",
        "<password>{}</password>",
        '<add key="ClearTextPassword" value="{}" />',
        '{{\\"password\\":\\"{}\\"}}',
        '$config["db_pass"] = "{}";',
        'os.getenv("DB_PASSWORD", "{}")',
        "- name: DB_PASSWORD\n  value: {}\n",
        'const PASSWORD: &str = "{}";',
        'password := "{}"',
        'apiKey: "{}",',
        "PASSWORD={}\r\n",
        'db.setPassword("{}");',
        'if password == "{}":',
        "password: |\n  {}\n",
        'SERVICE_TOKEN = "{}"',
        "machine api.example.com login ci password {}\n",
        "+machine build\r\n+  login ci\r\n+  password {}\r\n",
        "machine example.com password {} login ci",
        "default login anonymous password {}",
        "@@ -2,2 +2,3 @@\n   login ci\n   password {}\n",
        'printf "machine a.io\\nlogin ci\\npassword {}\\n"',
        "数据库密码是{}，别提交",
        "账号：admin 密码：{}",
        "用密碼 {} 登入",
        "把密码改成「{}」吧",
        "**密码**: `{}`",
        '{{"口令": "{}"}}',
        "password：{}.",
        "| 密码 | {} |",
        "1\tmachine build\n2\tlogin ci\n3\taccount main\n4\tpassword {}\n",
        "machine localhost password {}\n",
    ],
    "swordfish": [
        "password: {}\n",
        "run password={} now",
        "export MY_SERVICE_TOKEN={}",
        "DEPLOY_KEY='{}' make",
        "密码为{}。",
    ],
    "super-secret-value": ["API_KEY={}", 'client_secret = "{}"', "STRIPE_KEY: {}\n"],
    "correct horse battery staple": ['passphrase = "{}"', 'machine a.io login ci password "{}"'],
    "p@ss;w0rd&x!": ["PGPASSWORD={} psql", "password: {}\n", 'password="{}"'],
    "blue.falcon.nine": ["DB_PASSWORD={}", 'password = "{}"'],
    "BLUE_FALCON_42": ["DEPLOY_KEY={}", 'api_key = "{}"'],
    noise(40): [
        'const apiKey =\n  "{}";',
        '+API_KEY = (\n+    "{}"\n+)',
        'secret = """{}"""',
        'process.env.API_KEY || "{}"',
        'os.getenv("API_KEY") or "{}"',
    ],
    "p@ss:w0rd": ["amqp://guest:{}@queue"],
    "pässwörd123": ['password = "{}"', "PASSWORD={}"],
    "abc123def456": [
        'PAYMENT_KEY = "{}"',
        "github_token: {}",
        "Authorization: Bearer {}",
        "密钥：{}",
        "SecretKey：{}",
        "+  password {}\n",
        "權杖為 {}",
        "我的 API key 是{}请保密",
    ],
    noise(32, HEX): [
        'key = "{}"',
        "X-Api-Key: {}",
        "?token={}&page=2",
        'datadog = "{}"',
        '#define APP_KEY "{}"',
    ],
    "/" + noise(20) + "+" + noise(18): ["aws_secret_access_key = {}"],
    noise(5000): ["SIGNING_KEY={}\n", 'secret = "{}"'],
    noise(12) + "==": [
        "kind: Secret\ndata:\n  url: {}\ntype: Opaque\n",
        "+data:\n+  url: '{}'\n+kind: Secret\n",
    ],
}


@pytest.mark.parametrize(
    ("value", "around"),
    [pytest.param(value, around, id=around) for value, arounds in NAMED.items() for around in arounds],
)
def test_a_named_value_goes_and_its_name_stays(value, around):
    assert redact(around.format(value)) == around.format(MASK)


ORDINARY = f"""
password = request.form["password"]
    password = entered
self.password = password
connect(user=user, password=password)
connect(password=pw2, api_key=settings.API_KEY)
def login(password: str, api_key: SecretStr, key: Ed25519PrivateKey):
  password: string;
  password: hashedPassword
API_KEY = os.environ["API_KEY"]
API_KEY=$OPENAI_API_KEY
API_KEY=$(cat key)
API_KEY=os.getenv(NAME)
  API_KEY: process.env.API_KEY
API_KEY=your-key-here
API_KEY=
  GITHUB_TOKEN: ${{{{ secrets.GITHUB_TOKEN }}}}
password = "<password>"
password = f"{{prefix}}-suffix"
"password": "Enter your password",
PASSWORD = "password"
ENV_PASSWORD = "DB_PASSWORD"
password_file = "/run/secrets/db"
url = "password=" + entered + "&next=1"
if password == "": raise
CACHE_KEY = "user_profile_v2"
EOS_TOKEN = "</s>"
SORT_KEY = "createdAt"
key = "AbstractSingletonProxyFactoryBean"
max_tokens = 100000
public_key = "{noise(44)}"
commit = "{noise(40, HEX)}"
postgres://user:${{PASSWORD}}@db/app
postgres://user:password@db/app
https://example.com:8080/path?mail=a@b.c
git@github.com:owner/name.git
class="sk-fading-circle-with-a-long-name"
Authorization: Bearer ${{token}}
Use Bearer authentication.
the password is required
export declare const FORM_KEY: InjectionKey<FormProvide>;
:param refresh_token: OAuth2 refresh token
found = query.filter_by(access_token=token).first()
options = {{_MODEL_KEY: _MODEL_FILE_NAME}}
It is "access_token" or "refresh_token".
the default password policy of a machine learning password manager
if (typeof password === "function") return
postgresql://scott:tiger@localhost/test
password: "请输入6位密码",
密码为6-20位，密码是 bcrypt 加密的，密钥为AES-256
密码：${{DB_PASSWORD}}，密钥：settings.SECRET_KEY，令牌：getToken()
<el-input placeholder="请输入密码" show-password prop="password2" />
HEADER = "-----BEGIN PRIVATE {"KEY"}-----"; FOOTER = "-----END PRIVATE {"KEY"}-----"
data:image/png;base64,{noise(60)}/EAAA{noise(60)}/{noise(61)}
""".strip().split("\n")


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_code_is_untouched(line):
    assert redact(line + "\n") == line + "\n"


KEY = private_key_lines()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\n".join(KEY), id="plain"),
        pytest.param("\r\n".join(KEY), id="windows"),
        pytest.param("".join(f"+{line}\n" for line in KEY), id="added"),
        pytest.param("".join(f"-    {line}\n" for line in KEY), id="removed"),
        pytest.param("".join(f'  "{line}\\n" +\n' for line in KEY), id="concatenated"),
        pytest.param("".join(f"{n:6}\t{line}\n" for n, line in enumerate(KEY)), id="numbered"),
        pytest.param(json.dumps({"pem": "\n".join(KEY)}), id="json"),
        pytest.param(" ".join(KEY), id="one line"),
        pytest.param("\n".join(KEY[:4]), id="end cut off"),
        pytest.param("@@ -5,4 +5,5 @@\n" + "".join(f" {line}\n" for line in KEY[-4:]), id="start cut off"),
        pytest.param("\n".join([KEY[0], "Proc-Type: 4,ENCRYPTED", "", *KEY[1:]]), id="with headers"),
    ],
)
def test_a_private_key_goes_line_by_line(text):
    redacted = redact(f"before\n{text}\nafter the key\n")
    assert not [line for line in KEY[1:-1] if line[2:14] in redacted]
    assert redacted.startswith("before\n")
    assert redacted.endswith("\nafter the key\n")
    assert [line[:1] for line in redacted.split("\n") if line[:1] in "+-"] == [
        line[:1] for line in f"{text}\n".split("\n") if line[:1] in "+-" and line not in KEY[1:-1]
    ]


def test_a_hunk_below_a_key_is_not_headed_by_its_last_line():
    assert redact(f"@@ -40,6 +40,7 @@ {KEY[3]}\n") == f"@@ -40,6 +40,7 @@ {MASK}\n"
    assert MASK not in redact("@@ -40,6 +40,7 @@ AbstractSingletonProxyFactory\n")


def test_an_encoded_web_token_goes_with_all_its_lines():
    encoded = base64.encodebytes(web_token().encode()).decode()
    assert redact(f"{encoded}\nafter") == f"{MASK}\n" * 3 + "\nafter"


@pytest.mark.parametrize("line", ["+key={}", "+password=a{}b", "+xox" + "b-{:09}", "+密码：a{:04}"])
def test_past_the_limit_on_looks_text_is_masked_unread(line):
    text = "\n".join(["before", *map(line.format, range(9000)), f"-after {github_token()}"])
    lines = redact(text).split("\n")
    assert (lines[0], len(lines), lines[-2:]) == ("before", 9002, [f"+{MASK}", f"-{MASK}"])


def test_long_code_that_is_full_of_names_is_read_to_its_end():
    text = "def login(user, password):\n    return backend.check(user=user, password=password)\n\n" * 9000
    assert redact(text) == text


def test_a_public_key_stays():
    text = "\n".join(private_key_lines("PUBLIC"))
    assert redact(text) == text


def test_a_token_under_a_name_is_one_secret_of_its_own_kind():
    [secret] = find_secrets(f'é TOKEN = "{github_token()}"')
    assert (secret.start, secret.kind, secret.certain) == (11, "GitHub token", True)


PIECES = [
    *"\n\r =:\"'\\@+-é\ud800",
    "password",
    "API_KEY",
    "hunter2",
    "://",
    "kind: Secret\n",
    "data:\n  ",
    *KEY[::5],
]
TEXTS = st.lists(st.sampled_from([*PIECES, github_token()]), max_size=20).map("".join)


@given(TEXTS)
def test_secrets_are_ordered_and_lines_are_kept(text):
    position = 0
    for secret in find_secrets(text):
        assert position <= secret.start < secret.end <= len(text)
        position = secret.end
    assert redact(text).count("\n") == text.count("\n")


@given(TEXTS, TEXTS)
def test_nothing_around_a_token_hides_it(before, after):
    assert github_token(1) not in redact(f"{before} {github_token(1)} {after}")
