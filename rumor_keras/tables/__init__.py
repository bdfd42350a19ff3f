"""Parses users' own tables: CSV, TSV, Excel, JSON, Parquet and DataFrames."""
