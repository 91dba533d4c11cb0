"""Packing of cross-encoder inputs that share a context."""

from hypothesis import given
from hypothesis import strategies as st

from tutor_cli.models.packing import PackedSequence, encode_segments, split_into_chunks

TOKEN_LISTS = st.lists(st.lists(st.integers(3, 99), min_size=1, max_size=12), min_size=1, max_size=6)


@given(TOKEN_LISTS)
def test_input_sees_the_same_tokens_at_the_same_distances_as_when_packed_alone(inputs):
    context_ids = [1, 7, 2]

    def get_visible_tokens(sequence, input_index):
        is_visible, distances = sequence.compute_attention_layout()
        row = sequence.output_indexes[input_index]
        return [(sequence.token_ids[index], distances[row, index]) for index in is_visible[row].nonzero()[0]]

    packed = PackedSequence()
    packed.append_group(context_ids, inputs)
    assert not packed.compute_attention_layout()[0][: len(context_ids), len(context_ids) :].any()
    for index, input_ids in enumerate(inputs):
        single = PackedSequence()
        single.append_group(context_ids, [input_ids])
        assert get_visible_tokens(packed, index) == get_visible_tokens(single, 0)


@given(TOKEN_LISTS, st.integers(1, 30))
def test_chunks_keep_the_order_and_the_token_limit(inputs, max_tokens):
    chunks = list(split_into_chunks(inputs, max_tokens))
    assert [input_ids for chunk in chunks for input_ids in chunk] == inputs
    assert all(len(chunk) == 1 or sum(map(len, chunk)) <= max_tokens for chunk in chunks)


def test_truncation_shortens_the_longest_segment():
    token_ids = encode_segments(["abcdefgh", "xy"], lambda text: list(map(ord, text)), 8)
    assert "".join(chr(token_id) for token_id in token_ids if token_id > 2) == "fghxy"
