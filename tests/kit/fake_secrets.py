"""Secrets for tests. They are put together at run time, so that no scanner takes them for real ones."""

import random
import string


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


PASSWORD = "Tr" + "0ub4dor" + "3x"
TOKEN = "gh" + "p_" + noise(36)
KEY_LINES = [*(noise(64, seed=line) for line in range(4)), noise(22) + "=="]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----"])
