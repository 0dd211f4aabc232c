"""An agent: a model that works through tools, within limits and approvals."""
