import json

import pytest


@pytest.fixture
def review(stoker, model, env, repository):
    """Runs a review, one request at a time. The model finds `found` in the first part, and nothing in the others."""
    env["STOKER_REVIEW_PARALLEL"] = "1"
    model.otherwise = "[]"

    def run(*arguments, found=(), stdin=None, **options):
        model.requests.clear()
        model.says(json.dumps(found)) if found else None
        ran = stoker("review", "--json", *arguments, stdin=stdin, **options)
        assert ran.out, ran.err
        return json.loads(ran.out) | {"status": ran.status, "sent": "\n".join(one.prompt for one in model.requests)}

    return run
