man1_MANS = share/smolyak-bip.1
EXTRA_DIST += share/smolyak-bip.1.in
CLEANFILES += share/smolyak-bip.1

share/smolyak-bip.1: share/smolyak-bip.1.in Makefile
	$(AM_V_GEN)$(MKDIR_P) share && sed -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]docdir@|$(docdir)|' \
	    -e 's|[@]pkgdatadir@|$(pkgdatadir)|' $(srcdir)/share/smolyak-bip.1.in >$@.part && mv $@.part $@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = share/completions/smolyak-bip

# The tarball holds the schema, so only a build from git needs Python.
dist_pkgdata_DATA = share/problem.schema.json
EXTRA_DIST += share/problem_schema.py
MAINTAINERCLEANFILES = share/problem.schema.json

share/problem.schema.json: share/problem_schema.py
	$(AM_V_GEN)$(MKDIR_P) share && python3 $(srcdir)/share/problem_schema.py >$@.part && mv $@.part $@
