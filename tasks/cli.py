"""The entry point of `transcribe`. Every worker process imports it again, so it imports nothing."""


def main() -> int:
    from transcriber_tasks import command

    return command.main()
