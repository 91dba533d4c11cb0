"""Lazy, thread-safe loading of the installed models."""

from tutor_cli.cache import OnceCache
from tutor_cli.models.cross_encoder import CrossEncoder
from tutor_cli.models.embedder import Embedder
from tutor_cli.models.extractive_qa import ExtractiveQaModel
from tutor_cli.models.generator import Generator
from tutor_cli.models.manifest import get_models_fingerprint
from tutor_cli.models.session import select_providers


class ModelRegistry:
    """Loads each model on first access. The property names are the roles in manifest.json."""

    def __init__(self, device: str = "auto") -> None:
        select_providers(device)  # raises before the lesson starts if CUDA is unavailable
        self.fingerprint = get_models_fingerprint()
        self._device = device
        self._loaded_models = OnceCache()
        if device == "cuda":
            self.embedder.embed(["probe"])  # a listed provider can still fail to initialize

    @property
    def generator(self) -> Generator:
        return self._loaded_models.get(Generator, lambda: Generator(self._device))

    @property
    def judge(self) -> CrossEncoder:
        return self._loaded_models.get(CrossEncoder, lambda: CrossEncoder(self._device))

    @property
    def embedder(self) -> Embedder:
        return self._loaded_models.get(Embedder, lambda: Embedder(self._device))

    @property
    def reader(self) -> ExtractiveQaModel:
        return self._loaded_models.get(ExtractiveQaModel, lambda: ExtractiveQaModel(self._device))
