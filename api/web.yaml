paths:
  /:
    get:
      operationId: getPage
      summary: The web page
      tags: [service]
      x-scope: open
      responses:
        "200":
          description: A page on which to try each kind of answer.
          content:
            text/html: {schema: {type: string}}
  /web/{file}:
    parameters:
      - {name: file, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    get:
      operationId: getPageFile
      summary: One of the web page's files
      description: "`sightd.js` is the JavaScript client."
      tags: [service]
      x-scope: open
      responses:
        "200":
          description: The file.
          content:
            text/javascript: {schema: {type: string}}
            text/css: {schema: {type: string}}
            text/html: {schema: {type: string}}
            image/svg+xml: {schema: {type: string}}
