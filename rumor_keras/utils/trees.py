"""Reply trees, as each post's parent: its place within the thread, or -1 for the source.

Thread `i` holds the posts from `offsets[i]` up to `offsets[i + 1]`, with its source first.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def parents_by_id(offsets: np.ndarray, ids: np.ndarray, parent_ids: np.ndarray) -> np.ndarray:
    """From numeric ids, which are -1 if unknown. Orphans and cycles are hung on the source."""
    sources = _sources(offsets)
    parents = sources.copy()
    if (parent_ids >= 0).any():
        thread = sources.astype(np.int64) << 32
        known = pa.array(thread + ids, mask=ids < 0)
        found = pc.index_in(thread + parent_ids, value_set=known).fill_null(-1).to_numpy()
        parents = np.where(found < 0, sources, found)
        parents[offsets[:-1]] = offsets[:-1]
        # Far enough up, every post has reached its source or is going round a cycle.
        ends = _far_ancestors(parents)
        parents[ends] = sources[ends]
    return _within_threads(parents, offsets)


def parents_among(offsets: np.ndarray, parents: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each `kept` post's nearest ancestor among the kept ones, which include every source."""
    above = _sources(offsets) + np.maximum(parents, 0)
    nearest = _far_ancestors(np.where(kept, np.arange(len(kept), dtype=np.int32), above))
    places = np.cumsum(kept, dtype=np.int32) - 1
    kept_offsets = np.append(places[offsets[:-1]], np.count_nonzero(kept))
    return _within_threads(places[nearest[above[kept]]], kept_offsets)


def rows_by_id(groups: np.ndarray, ids: np.ndarray, parent_ids: np.ndarray) -> np.ndarray:
    """For rows in any order, the row of each one's parent in its group, or else its own row.

    Of several rows with that id, it is the last one above, as ids may start again in each thread.
    """
    rows, high = np.arange(len(ids)), groups.astype(np.int64) << 32
    _, codes = np.unique(np.append(high + ids, high + parent_ids), return_inverse=True)
    own, wanted = np.split(codes, 2)
    order = np.argsort(own, kind="stable")
    below = np.searchsorted(own[order] * len(rows) + order, wanted * len(rows) + rows)
    above, below = order[np.maximum(below - 1, 0)], order[np.minimum(below, len(rows) - 1)]
    found = np.where(own[above] == wanted, above, below)
    return np.where((own[found] == wanted) & (parent_ids >= 0), found, rows)


def linked_groups(parents: np.ndarray) -> np.ndarray:
    """Numbers the groups of rows that `parents` links, in the order of their first rows."""
    if np.array_equal(parents, rows := np.arange(len(parents))):
        return rows
    from scipy.sparse import coo_array, csgraph  # slow to import

    links = coo_array((np.ones(len(rows), bool), (rows, parents)), shape=(len(rows), len(rows)))
    return csgraph.connected_components(links, directed=False)[1]


def _far_ancestors(parents: np.ndarray) -> np.ndarray:
    """Goes up more steps than there are posts, twice as many in each round."""
    for _ in range(len(parents).bit_length()):
        parents, before = parents[parents], parents
        if np.array_equal(parents, before):
            break
    return parents


def _sources(offsets: np.ndarray) -> np.ndarray:
    return np.repeat(offsets[:-1].astype(np.int32), np.diff(offsets))


def _within_threads(parents: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    places = (parents - _sources(offsets)).astype(np.int32)
    places[offsets[:-1]] = -1
    return places
