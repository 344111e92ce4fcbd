"""How fast redaction reads clean logs, and whether hostile text slows it more than linearly."""

import json
import random
import time

from guards.redaction import redact

HOSTILE = (
    *("password=", "password=a ", "token:", 'token "', 'secret=\\"', "the password is ", "pwd=/"),
    *("://a:", "://", "eyJ", "sk-", "SG.", "curl ", "mysql ", "cookie=a", "bearer ", "_KEY=", ":a"),
    *("-----BEGIN " + "PRIVATE KEY-----", "4111 ", "4", "\\", " ", "token: |\n a\n", "token:a"),
    *("token=“ ", "token=--", "token “a", "token=[redacted", "token ", "password\n", "pw=a → "),
)


def clean_logs(size: int) -> str:
    rng = random.Random(0)
    lines = (
        json.dumps(
            {
                "time": f"2026-03-01T14:{rng.randrange(60):02}:{rng.uniform(10, 59):.3f}Z",
                "level": rng.choice(["info", "warn", "error"]),
                "msg": rng.choice(["request served", "upstream timed out", "cache miss for item"]),
                "duration_ms": round(rng.expovariate(0.01), 1),
                "trace_id": f"{rng.getrandbits(128):032x}",
            }
        )
        for _ in range(size // 150)
    )
    return "\n".join(lines)


def seconds(text: str) -> float:
    start = time.process_time()
    redact(text)
    return time.process_time() - start


def main() -> None:
    logs = clean_logs(10_000_000)
    print(f"clean JSON logs: {len(logs) / 1e6 / seconds(logs):.1f} MB/s")
    lines = logs.splitlines()[:10_000]
    print(f"one line at a time: {sum(map(seconds, lines)) / len(lines) * 1e6:.0f} µs a line")
    timings = [
        (*(seconds(piece * (size // len(piece))) for size in (1_000_000, 250_000)), piece)
        for piece in HOSTILE
    ]
    for whole, quarter, piece in sorted(timings, reverse=True)[:3]:
        print(f"{piece!r} repeated: {quarter:.2f} s for 0.25 MB, {whole:.2f} s for 1 MB")


if __name__ == "__main__":
    main()
