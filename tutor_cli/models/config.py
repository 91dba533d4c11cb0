"""The hyperparameters of each model, shared by its ONNX graph and the code that builds its inputs."""

from dataclasses import dataclass

ATTENTION_MASK_VALUE = -1e4  # added to an attention score to mask a token


@dataclass(frozen=True, kw_only=True)
class ModelConfig:
    """The architecture, special token ids and input limit of one transformer."""

    role: str  # the model's key in manifest.json
    layer_count: int
    head_count: int
    hidden_size: int
    layer_norm_epsilon: float
    start_token_id: int  # [CLS] in an encoder
    end_token_id: int  # [SEP] in an encoder
    max_input_tokens: int  # including the special tokens

    @property
    def head_size(self) -> int:
        return self.hidden_size // self.head_count


# DistilGPT-2. <|endoftext|> both starts a prompt and ends an utterance. The limit applies to the prompt.
GENERATOR_CONFIG = ModelConfig(
    role="generator",
    layer_count=6,
    head_count=12,
    hidden_size=768,
    layer_norm_epsilon=1e-5,
    start_token_id=50256,
    end_token_id=50256,
    max_input_tokens=241,
)

# DeBERTa-v3-xsmall. `max_input_tokens` bounds the relative positions, to which longer distances are clipped.
CROSS_ENCODER_CONFIG = ModelConfig(
    role="judge",
    layer_count=12,
    head_count=6,
    hidden_size=384,
    layer_norm_epsilon=1e-7,
    start_token_id=1,
    end_token_id=2,
    max_input_tokens=128,
)

# all-MiniLM-L6-v2
EMBEDDER_CONFIG = ModelConfig(
    role="embedder",
    layer_count=6,
    head_count=12,
    hidden_size=384,
    layer_norm_epsilon=1e-12,
    start_token_id=101,
    end_token_id=102,
    max_input_tokens=128,
)

# DistilBERT, fine-tuned on SQuAD
EXTRACTIVE_QA_CONFIG = ModelConfig(
    role="reader",
    layer_count=6,
    head_count=12,
    hidden_size=768,
    layer_norm_epsilon=1e-12,
    start_token_id=101,
    end_token_id=102,
    max_input_tokens=383,
)
