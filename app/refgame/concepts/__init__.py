"""Taxonomy, stimulus manifests, the lexicon and utterance coding."""
