"""Users' own tables: CSV, TSV, Excel, JSON Lines, Parquet and DataFrames."""
