from tests.service.fixtures import closed_port, hearing_ctrl_c, loopback, s3, twenty_bytes, wide, wide_bytes  # noqa: F401
