"""From a corpus to batches: filters, groups, features and `tf.data`."""
