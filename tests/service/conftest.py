from tests.service.fixtures import closed_port, loopback, s3, twenty_bytes, wide, wide_bytes  # noqa: F401
