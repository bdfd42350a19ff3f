"""From texts to words, word indices, n-gram counts and word vectors."""
