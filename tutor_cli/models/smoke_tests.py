"""A known-answer test for each model. 8-bit outputs vary by processor, so exact values are not compared."""

from tutor_cli.models.cross_encoder_inputs import GradeLabel, build_grading_input
from tutor_cli.models.prompts import build_question_prompt
from tutor_cli.models.registry import ModelRegistry

_SENTENCE = "Nadia left the gate open on Tuesday."
_MIN_PARAPHRASE_SIMILARITY = 0.6
_MAX_UNRELATED_SIMILARITY = 0.3


def check_generator(models: ModelRegistry) -> bool:
    hypotheses = models.generator.generate_hypotheses(build_question_prompt(_SENTENCE, "Nadia", ""))
    return bool(hypotheses) and hypotheses[0].text.startswith("Who left the gate")


def check_cross_encoder(models: ModelRegistry) -> bool:
    correct_log_probs, incorrect_log_probs = models.judge.predict_log_probs(
        [build_grading_input("How did Kate feel?", answer, "tired") for answer in ("sleepy", "not tired")]
    )
    return bool(
        correct_log_probs.argmax() == GradeLabel.YES and incorrect_log_probs.argmax() == GradeLabel.NO
    )


def check_embedder(models: ModelRegistry) -> bool:
    anchor, paraphrase, unrelated = models.embedder.embed(["a small dog", "a little puppy", "the tax office"])
    return bool(
        anchor @ paraphrase > _MIN_PARAPHRASE_SIMILARITY and anchor @ unrelated < _MAX_UNRELATED_SIMILARITY
    )


def check_extractive_qa(models: ModelRegistry) -> bool:
    span = models.reader.extract_span("When did Nadia leave the gate open?", _SENTENCE)
    return _SENTENCE[span.start : span.end].endswith("Tuesday")


SMOKE_TESTS = {
    "generator": check_generator,
    "judge": check_cross_encoder,
    "embedder": check_embedder,
    "reader": check_extractive_qa,
}
