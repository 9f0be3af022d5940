"""The secret key, and the pseudorandom function that it keys."""

import hashlib
import hmac
import unicodedata
from copy import copy

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand
from numpy.typing import ArrayLike, NDArray

from .errors import PasaError
from .limits import check_text

MAX_KEY = 1000  # characters


class Key:
    """A passphrase, kept only as the secret that HKDF extracts from it. Surrounding white space does not count."""

    def __init__(self, passphrase: str, name: str | None = None) -> None:
        self.name = name  # in the key ring
        self.recipient: str | None = None
        check_text("key", passphrase, MAX_KEY)
        secret = unicodedata.normalize("NFC", passphrase.strip()).encode(errors="surrogatepass")
        if not secret:
            raise PasaError("The key is empty. Give a passphrase, or leave the key and PASA_KEY unset to use your own.")
        self._secret = hmac.digest(bytes(32), secret, "sha256")
        self._derived: dict[str, bytes] = {}
        self.fingerprint = self._derive("fingerprint")[:4].hex()

    @staticmethod
    def recipient_number(recipient: str) -> int:
        """A recipient's name as 47 bits, never 0. Surrounding white space does not count."""
        check_text("recipient", recipient, MAX_KEY)
        if not (name := unicodedata.normalize("NFC", recipient.strip())):
            raise PasaError("A recipient's name is empty.")
        return int.from_bytes(hashlib.sha256(name.encode(errors="surrogatepass")).digest()[:6]) >> 1 | 1

    def for_recipient(self, recipient: str) -> "Key":
        """The same key, marking for one recipient."""
        self.recipient_number(recipient)
        own = copy(self)
        own.recipient = recipient
        return own

    def _derive(self, purpose: str) -> bytes:
        if purpose not in self._derived:
            self._derived[purpose] = HKDFExpand(SHA256(), 32, f"pasa/1/{purpose}".encode()).derive(self._secret)
        return self._derived[purpose]

    def __repr__(self) -> str:
        return f"<Key {self.fingerprint}>"

    def blocks(self, purpose: str, context: ArrayLike, stream: ArrayLike, index: ArrayLike) -> NDArray[np.uint64]:
        """[..., 2]: 128 random bits for each (context, stream, index), broadcast: AES-256 of that counter block.

        Each `purpose` has bits of its own. `context` takes 64 bits, `stream` 31 and `index` 32.
        """
        counters = np.empty((*np.broadcast(context, stream, index).shape, 2), "<u8")
        counters[..., 0] = context
        counters[..., 1] = np.left_shift(stream, 32, dtype=np.int64) | index
        aes = Cipher(algorithms.AES(self._derive(purpose)), modes.ECB()).encryptor()
        return np.frombuffer(aes.update(counters.tobytes()), "<u8").reshape(counters.shape)

    def uniform(self, purpose: str, context: ArrayLike, stream: ArrayLike, index: ArrayLike) -> NDArray[np.float64]:
        """One number in (0, 1) from each of those blocks."""
        return ((self.blocks(purpose, context, stream, index)[..., 0] >> 12).astype(np.int64) + 0.5) * 2.0**-52
