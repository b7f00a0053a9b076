# The sample images that the README and the smoke test send.

BEFORE_RUN += samples

.PHONY: samples
samples: samples/frame-0.png

samples/frame-0.png: clients/curl/make_samples.py
	@echo "GEN  samples"
	@$(PYTHON) $< samples
