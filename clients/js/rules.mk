# types/sightd.d.ts is made from the comments in sightd.js, by `tsc -p clients/js`.

MORE_LINT += lint-js

.PHONY: lint-js
lint-js:
	tsc -p clients/js --outDir $(BUILD)/js-types
	diff -r clients/js/types $(BUILD)/js-types
	tsc -p clients/web
