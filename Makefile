PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
REPRODUCE := $(BIN)/rumor-keras reproduce

DRNN := table1 figure1 table2 figure2 table3 figure3 table4 figure4 table5 encodings
RDNN := rdnn-table2 rdnn-table3 rdnn-table4 rdnn-table5 table6 figure5 table7 table8 table9 \
	figure6 figure7 figure8
OURS := ours ablation robustness generalization
TARGETS := $(DRNN) $(RDNN) $(OURS)

# Only from make's command line: a shell often has a DATA or an OUT of its own.
option = $(if $(filter command line,$(origin $(1))),$(if $($(1)),--$(2) "$($(1))"))
OPTIONS = $(strip $(call option,DATA,data) $(call option,PRESET,preset) $(call option,SEEDS,seeds) \
	$(call option,OUT,out) $(call option,JOBS,jobs) $(call option,SCHEDULER,scheduler) \
	$(call option,GLOVE,glove) $(call option,FASTTEXT,fasttext))

.PHONY: help setup all demo report reference test lint bench $(TARGETS)
.NOTPARALLEL:

help:
	@echo "make TARGET [DATA=ced] [PRESET=quick|full] [SEEDS=5] [OUT=results] [JOBS=2]"
	@echo
	@echo "DRNN paper   $(DRNN)"
	@echo "RDNN paper   $(RDNN)"
	@echo "Our models   $(OURS)"
	@echo
	@echo "all          every target above, then results/report.html"
	@echo "demo         the same on the synthetic sample, offline, in a few minutes"
	@echo "report       results/report.html from the results so far"
	@echo "setup        only make the environment, .venv (the other targets do it when needed)"
	@echo "test, lint   the tests; ruff and mypy"
	@echo "bench        speed beside the plain way (BENCH=all for everything)"
	@echo "reference    the results under docs/results"

setup: $(READY)

$(READY): requirements.txt setup.cfg
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@echo "Setting up .venv, once. TensorFlow is a large download." >&2
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	@touch $@

$(TARGETS) all: $(READY)
	@$(REPRODUCE) $@ $(OPTIONS)

demo: $(READY)
	@$(REPRODUCE) all $(OPTIONS) --data sample

report: $(READY)
	@$(BIN)/rumor-keras report $(if $(call option,OUT,out),"$(OUT)")

# RDNN Tables 4 and 5 quote posts, so the committed ones are of the sample.
reference: $(READY)
	$(REPRODUCE) ours --seeds 5 --out docs/results
	$(REPRODUCE) table4 table8 table9 encodings table7 table3 figure3 table5 ablation robustness \
		--seeds 3 --out docs/results
	$(REPRODUCE) figure4 figure6 figure7 figure8 table1 figure1 table2 figure2 rdnn-table2 \
		rdnn-table3 table6 figure5 --out docs/results
	$(REPRODUCE) generalization --out docs/results
	$(REPRODUCE) rdnn-table4 rdnn-table5 --data sample --out docs/results
	$(BIN)/rumor-keras report docs/results
	$(BIN)/python docs/headline.py

test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python -m benchmarks $(BENCH)
