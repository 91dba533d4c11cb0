"""Conversion of a document's blocks to lessons: segmentation, labelling and assembly."""
