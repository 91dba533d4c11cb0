"""The graph builder function of each model role."""

from tutor_cli.models.config import (
    CROSS_ENCODER_CONFIG,
    EMBEDDER_CONFIG,
    EXTRACTIVE_QA_CONFIG,
    GENERATOR_CONFIG,
)
from tutor_cli.models.export.decoder import build_generator_graph
from tutor_cli.models.export.encoders import (
    build_cross_encoder_graph,
    build_embedder_graph,
    build_extractive_qa_graph,
)

GRAPH_BUILDERS = {
    GENERATOR_CONFIG.role: build_generator_graph,
    CROSS_ENCODER_CONFIG.role: build_cross_encoder_graph,
    EMBEDDER_CONFIG.role: build_embedder_graph,
    EXTRACTIVE_QA_CONFIG.role: build_extractive_qa_graph,
}
