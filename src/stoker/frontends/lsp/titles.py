"""What the editor calls each command."""

_TITLES = {
    "explain": ("Explain", "解释"),
    "document": ("Document", "写注释"),
    "fix": ("Fix", "修复"),
    "optimize": ("Optimize", "优化"),
    "tests": ("Write tests", "写测试"),
    "edit": ("Edit", "编辑"),
    "check": ("Check", "检查"),
    "review": ("Review the uncommitted changes", "审查未提交的改动"),
    "start": ("Start the review", "开始审查"),
    "dismiss": ("Dismiss", "忽略"),
    "commitMessage": ("Write a commit message", "写提交信息"),
    "index": ("Indexing", "正在索引"),
    "instruction": ("What should change?", "要怎么改？"),
}


def title(name: str, is_chinese: bool) -> str:
    return _TITLES[name][is_chinese]
