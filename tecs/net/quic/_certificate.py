"""Wraps a server's Ed25519 key in the self-signed X.509 certificate that TLS asks for.

Clients trust the key, by its fingerprint, so the certificate's name and dates mean nothing.
"""

import base64
import hashlib

from qh3 import tls
from qh3.quic.configuration import QuicConfiguration

_INTEGER, _BITS, _OCTETS, _OID, _UTF8 = 2, 3, 4, 6, 12
_UTC_TIME, _GENERAL_TIME, _SEQUENCE, _SET, _EXPLICIT = 0x17, 0x18, 0x30, 0x31, 0xA0


def _der(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    length = [len(body)] if len(body) < 128 else [0x81, len(body)]  # all are under 256 bytes
    return bytes([tag, *length]) + body


def _pem(label: str, der: bytes) -> bytes:
    text = base64.b64encode(der).decode()
    lines = [text[start : start + 64] for start in range(0, len(text), 64)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----", ""]).encode()


_ED25519 = _der(_SEQUENCE, _der(_OID, bytes([43, 101, 112])))
_COMMON_NAME = _der(_OID, bytes([85, 4, 3]))
_NAME = _der(_SEQUENCE, _der(_SET, _der(_SEQUENCE, _COMMON_NAME, _der(_UTF8, b"tecs"))))
_FOR_EVER = _der(
    _SEQUENCE, _der(_UTC_TIME, b"200101000000Z"), _der(_GENERAL_TIME, b"99991231235959Z")
)


def fingerprint_of(public_key_info: bytes) -> str:
    return hashlib.sha256(public_key_info).hexdigest()


def certify(configuration: QuicConfiguration, secret: bytes) -> str:
    """Give a configuration the key that grows from 32 secret bytes. Returns its fingerprint."""
    private = _der(_SEQUENCE, _der(_INTEGER, b"\0"), _ED25519, _der(_OCTETS, _der(_OCTETS, secret)))
    key = tls.load_pem_private_key(_pem("PRIVATE KEY", private))
    assert isinstance(key, tls.Ed25519PrivateKey)  # type: ignore[attr-defined]
    public = _der(_SEQUENCE, _ED25519, _der(_BITS, b"\0", key.public_key()))
    version = _der(_EXPLICIT, _der(_INTEGER, b"\2"))
    serial = _der(_INTEGER, b"\1")
    signed = _der(_SEQUENCE, version, serial, _ED25519, _NAME, _FOR_EVER, _NAME, public)
    certificate = _der(_SEQUENCE, signed, _ED25519, _der(_BITS, b"\0", key.sign(signed)))
    [configuration.certificate] = tls.load_pem_x509_certificates(_pem("CERTIFICATE", certificate))
    configuration.private_key = key
    return fingerprint_of(public)
