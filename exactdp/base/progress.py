"""What the library is doing now. The command line shows it when work lasts."""

activity = "working"


def announce(text: str) -> None:
    global activity
    activity = text
