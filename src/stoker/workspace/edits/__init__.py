"""Changes to text, and to the bytes that hold it. Nothing here touches a file."""
