import pytest

from handoff_review.text.redaction.secret_files import is_secret_file

SECRET = """
    .env .ENV app/.env.local .env.production.local .env-staging .env.bak .env~ prod.env .envrc .dev.vars
    /home/me/.ssh/id_rsa id_ed25519_work tls/server.key master.key key.pem deploy.pem cert-key.pem
    privkey.pem store.p12 release.keystore .netrc .npmrc .pypirc .pgpass .git-credentials
    credentials.json gcp-credentials.json config/secrets.yml secrets.prod.yaml .secrets.toml
    client_secret_12.apps.json service-account.json terraform.tfstate terraform.tfstate.backup
    terraform.tfvars .aws/credentials /home/me/.docker/config.json .kube/config
""".split()  # noqa: SIM905

ORDINARY = """
    .env.example .env.sample .env.local.example .env.template .env.dist example.env .env.d.ts env.py env
    .env/lib/site.py src/env.ts config.env.js environment.yml id_rsa.pub id_rsa_test.go public.key
    cacert.pem fullchain.pem ca.pem public_key.pem secrets.py secret.rs credentials.go credentials
    docs/secrets.md secrets.example.yml secrets.schema.json keyboard.c hotkey.json config.json
    secrets/manager.py variables.tf service-account.yaml secretary.json locales/en/auth.json
    chart/templates/secret.yaml .github/workflows/scan-secrets.yml
""".split()  # noqa: SIM905


@pytest.mark.parametrize("path", SECRET)
def test_secret(path):
    assert is_secret_file(path)


@pytest.mark.parametrize("path", ORDINARY)
def test_ordinary(path):
    assert not is_secret_file(path)
