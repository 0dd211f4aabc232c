"""What has changed, from git or from a unified diff, as each file's text before and after."""
