# Moving a model, looking into it, and measuring it.
paths:
  /v1/models/{model}/export:
    parameters:
      - $ref: "#/components/parameters/modelName"
    get:
      operationId: exportModel
      summary: The model's settings, subjects and faces as one file
      tags: [models]
      x-scope: admin
      responses:
        "200":
          description: The file. It holds people's faces and names.
          content:
            application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
  /v1/models/{model}/import:
    parameters:
      - $ref: "#/components/parameters/modelName"
    post:
      operationId: importModel
      summary: Make a model from an exported file
      description: All of it or nothing is stored. It never replaces a model. Images keep their ids.
      tags: [models]
      x-scope: admin
      requestBody:
        required: true
        content:
          application/octet-stream: {schema: {$ref: "#/components/schemas/File"}}
      responses:
        "201": {$ref: "#/components/responses/Model"}
  /v1/models/{model}/mean:
    parameters:
      - $ref: "#/components/parameters/modelName"
    get:
      operationId: getMeanFace
      summary: The gallery's mean face
      tags: [models]
      x-scope: read
      responses:
        "200": {$ref: "#/components/responses/FacePicture"}
  /v1/models/{model}/eigenfaces:
    parameters:
      - $ref: "#/components/parameters/modelName"
    get:
      operationId: getEigenfaces
      summary: A sheet of eigenfaces
      description: >
        A linear method on pixels shows its own directions, such as Fisherfaces. Any other model shows the eigenfaces
        of up to 500 of its images.
      tags: [models]
      x-scope: read
      parameters:
        - name: first
          in: query
          description: The number of the first, from 0.
          schema: {type: integer, minimum: 0, maximum: 8191, default: 0}
        - name: count
          in: query
          description: The most to show.
          schema: {type: integer, minimum: 1, maximum: 100, default: 16}
        - name: columns
          in: query
          description: How many go in a row.
          schema: {type: integer, minimum: 1, maximum: 100, default: 8}
      responses:
        "200": {$ref: "#/components/responses/FacePicture"}
  /v1/models/{model}/reconstruct:
    parameters:
      - $ref: "#/components/parameters/modelName"
    post:
      operationId: reconstructFace
      summary: The largest face in an image, as the gallery's eigenfaces give it back
      tags: [models]
      x-scope: read
      x-images: true
      parameters:
        - name: components
          in: query
          description: The most eigenfaces to use.
          schema: {type: integer, minimum: 0, maximum: 8192, default: 8192}
        - $ref: "#/components/parameters/faceMinScore"
        - $ref: "#/components/parameters/faceMaxSide"
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200": {$ref: "#/components/responses/FacePicture"}
  /v1/models/{model}/evaluate:
    parameters:
      - $ref: "#/components/parameters/modelName"
    post:
      operationId: evaluateModel
      summary: Cross-validated accuracy, and the most confused pairs of subjects
      description: >
        Each image is looked up in a model that was trained without its fold. A subject's only image is never held
        out. It takes about as long as training does, for each fold, and changes nothing.
      tags: [models]
      x-scope: admin
      parameters:
        - name: folds
          in: query
          description: How many parts the images are split into.
          schema: {type: integer, minimum: 2, maximum: 20, default: 5}
        - name: top
          in: query
          description: The most confused pairs to list.
          schema: {type: integer, minimum: 1, maximum: 100, default: 10}
        - $ref: "#/components/parameters/device"
      responses:
        "200":
          description: The shares are of the images tested, from 0 to 1.
          content:
            application/json:
              schema:
                type: object
                required: [subjects, images, tested, accuracy, named, misnamed, confused]
                properties:
                  subjects: {type: integer}
                  images: {type: integer}
                  tested: {type: integer}
                  accuracy: {type: number, description: The best candidate was right.}
                  named: {type: number, description: "It was right, and reached the threshold."}
                  misnamed: {type: number, description: "It was wrong, and reached the threshold."}
                  confused:
                    type: array
                    description: The commonest first.
                    items:
                      type: object
                      required: [subjects, count, example]
                      properties:
                        subjects: {type: array, items: {type: string}, minItems: 2, maxItems: 2}
                        count: {type: integer, description: Images of either that were taken for the other.}
                        example:
                          type: object
                          required: [subject, image]
                          properties: {subject: {type: string}, image: {$ref: "#/components/schemas/ImageId"}}
components:
  responses:
    FacePicture:
      description: A grey picture, in which a face has the model's `width` and `height`.
      content:
        image/png: {schema: {$ref: "#/components/schemas/File"}}
