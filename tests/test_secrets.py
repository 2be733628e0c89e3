"""Redaction: what it finds, and what it leaves alone."""

import json
import random
import string
import time

import pytest

from kg.model.secrets import REDACTED, redact


def made_up(length, letters=string.ascii_letters + string.digits, seed=0):
    """No credential is written out in this file, so that scanners pass it."""
    return "".join(random.Random(f"{length} {seed}").choices(letters, k=length - 1)) + "7"


VALUE, BASE64 = made_up(40), made_up(64, string.ascii_letters + "+/")
KEY = "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("id = 'AKIA{}'", made_up(16, string.ascii_uppercase)),
        ("aws_secret_access_key = {}", VALUE),
        ("curl -H 'Authorization: Bearer {}'", VALUE),
        ("x = 'github_pat_{}'", VALUE),
        ("x = 'sk-proj-{}'", VALUE),
        ("x = 'xoxb-{}'", VALUE),
        ("x = 'sk_live_{}'", VALUE),
        ("x = 'AIza{}'", made_up(35)),
        ("x = 'eyJhbGciOiJIUzI1NiJ9.eyJ{}.abc'", VALUE),
        ('{{"apiKey": "{}"}}', VALUE),
        ('const clientSecret: string = "{}";', VALUE),
        ('apiToken := "{}"', VALUE),
        (json.dumps('password = "{}"\n'), "hunter2!x7"),
        (json.dumps('{{"api_key": "{}"}}'), VALUE),
        (f'password = (\n    "{made_up(20)}"\n    "{{}}"\n)', VALUE),
        ("  password: {}", made_up(14)),
        ("export DB_PASSWORD={}", "hunter2!x"),
        ("<password>{}</password>", made_up(14)),
        ("os.environ.get('SECRET_KEY', '{}')", VALUE),
        ("mysql://root:{}@db:3306/shop", "s3cr3t-pw"),
        (f"-----BEGIN RSA {KEY}\n{{}}\n-----END RSA {KEY}", BASE64),
        (f'"-----BEGIN {KEY}\\n{{}}\\n-----END {KEY}"', BASE64),
    ],
)
def test_a_secret_is_redacted_and_lines_stay(form, secret):
    for text in (form.format(secret), "\ufeff" + form.format(secret).replace("\n", "\r\n")):
        shown = redact(text)
        assert REDACTED in shown and secret[-8:] not in shown
        assert shown.count("\n") == text.count("\n")
        assert redact(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "password = request.form['password']",
        "('auth', '0002_alter_permission_name_max_length')",
        "check('mypassword', status_code=500)",
        "('auth', '0006_require_contenttypes_0002')",
        "password_field = 'id_password1'",
        "token = self.next_token_from_stream2",
        "SECRET_KEY = '${SECRET_KEY}'",
        json.dumps('password = "required"'),
        "password: 'Enter your password'",
        "postgres://user:password@localhost/db",
        f"sha256 = '{made_up(64, '0123456789abcdef')}'",
        f"cache_key = '{VALUE}'",
        "import task-runner-for-the-long-named-package-2",
        json.dumps({"token_url": "https://example.invalid/o2/token"}),
    ],
)
def test_ordinary_code_is_left_alone(text):
    assert redact(text) is text


def test_redaction_takes_linear_time_on_repetitive_text():
    units = [
        "password=",
        "key",
        "eyJ",
        "://a:",
        "Bearer a",
        f"-----BEGIN {KEY} ",
        "secret: '",
        "sk-",
        "token" + " " * 30,
    ]
    started = time.process_time()
    for unit in units:
        assert redact(unit * (100_000 // len(unit))).count("\n") == 0
    assert time.process_time() - started < 15


def test_a_pattern_that_finds_secrets_is_none():
    for pattern in ("(?i)TOKEN|SECRET|_KEY", "(?<=://)[^/]*@"):
        assert redact(f'SECRET = r"{pattern}"') == f'SECRET = r"{pattern}"'
    assert "[REDACTED]" in redact('SECRET = "(?x9|Tq7!vb"')
