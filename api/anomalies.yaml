paths:
  /v1/anomalies:
    post:
      operationId: findAnomalies
      summary: Find pixels unlike their background (the RX detector)
      description: Takes 1 to 16 bands. Pixels with no data (zero alpha, or not finite) are ignored.
      tags: [registration]
      x-scope: sessions
      x-images: true
      parameters:
        - name: window
          in: query
          description: The odd side of the square around a pixel that is its background. By default, the whole image is.
          schema: {type: integer, minimum: 3, maximum: 1001}
        - name: guard
          in: query
          description: >
            The odd side of the square that is left out of the window, which should hold a whole target. By default a
            third of the window.
          schema: {type: integer, minimum: 1, maximum: 999}
        - name: false_alarm
          in: query
          description: The share of pixels that would pass the threshold if the background were Gaussian.
          schema: {type: number, minimum: 1.0e-30, maximum: 0.5, default: 1.0e-6}
        - name: top
          in: query
          description: The most anomalies to list.
          schema: {type: integer, minimum: 1, maximum: 10000, default: 100}
        - name: output
          in: query
          description: "`map` is each pixel's score as a float TIFF, with NaN where there is none."
          schema: {type: string, enum: [json, map], default: json}
      requestBody: {$ref: "#/components/requestBodies/Image"}
      responses:
        "200":
          description: The anomalies, highest score first, or the map.
          content:
            image/tiff: {schema: {$ref: "#/components/schemas/File"}}
            application/json:
              schema:
                type: object
                required: [anomalies, total, threshold, rank, pixels]
                properties:
                  anomalies: {type: array, items: {$ref: "#/components/schemas/Anomaly"}}
                  total: {type: integer, description: How many there are before `top` applies.}
                  threshold:
                    type: number
                    description: The score to exceed. A window's is somewhat higher, the more so the fewer its pixels.
                  rank: {type: integer, description: The number of bands that vary independently.}
                  pixels: {type: integer, description: That have data.}
components:
  schemas:
    Anomaly:
      type: object
      description: Pixels over the threshold that touch. All but `box` and `pixels` describe the highest.
      required: [box, pixels, score, peak, x, y, band, contrast]
      properties:
        box: {$ref: "#/components/schemas/Box"}
        pixels: {type: integer}
        score: {type: number, description: The squared Mahalanobis distance from the background.}
        peak: {type: number, description: "That distance in standard deviations, with the sign of `contrast`."}
        x: {type: integer}
        y: {type: integer}
        band: {type: integer, description: "The band that departs most, for its spread over the image."}
        contrast: {type: number, description: "That band's value less the background's mean, in the image's units."}
