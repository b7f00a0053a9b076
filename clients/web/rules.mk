# The web page's files go into the binary, and are served side by side under /web/.

WEB_FILES := $(sort $(wildcard clients/web/page/*)) clients/js/sightd.js
GENERATED_SOURCES += $(BUILD)/generated/web.c

# The folder is a prerequisite so that removing a file counts as a change.
$(BUILD)/generated/web.c: clients/web/embed.py clients/web/page $(WEB_FILES)
	@echo "GEN  $@"
	@mkdir -p $(@D)
	@$(PYTHON) $< $(WEB_FILES) >$@
