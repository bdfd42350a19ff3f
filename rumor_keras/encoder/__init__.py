"""A pre-trained text encoder, such as BERT, in stock Keras layers."""
