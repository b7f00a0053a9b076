# shellcheck shell=bash
# A gallery. The samples are ready-cut faces; for photos, leave out the input.

M=$S/v1/models/$NAME
curl -X PUT "$M" -d '{"input": "crop"}'
expect '.settings.input == "crop"'

for person in a b c; do
  curl "$M/subjects/$person/images" -F "f=@person-$person-0.png" -F "f=@person-$person-2.png"
  expect '.images | map(.id | strings) | length == 2'
done

# Who is this? Is it b? Are these two the same person?
curl "$M/identify?top=2" --data-binary @person-b-1.png
expect '.faces[0].subject == "b"'
curl "$M/subjects/b/verify" --data-binary @person-b-1.png
expect .match
curl "$S/v1/faces/verify?input=crop" -F a=@person-b-0.png -F b=@person-b-1.png
expect .match

# Look into the gallery.
curl "$S/v1/models?limit=1"
expect '.models | length == 1'
curl "$M"
expect '.subjects == 3 and .images == 6'
curl "$M/subjects"
expect '[.subjects[].subject] == ["a", "b", "c"]'
curl "$M/subjects/a"
expect '.images | length == 2'
IMAGE=$(curl "$M/subjects/a/images" | jq -r '.images[0].id')
curl "$M/subjects/a/images/$IMAGE" >face.png
expect_png
curl "$M/mean" >mean.png
expect_png
curl "$M/eigenfaces?count=4" >eigenfaces.png
expect_png
curl "$M/reconstruct?components=3" --data-binary @person-c-1.png >reconstructed.png
expect_png

# Training is optional: it waits for what would happen anyway.
curl -X POST "$M/train"
expect '.images == 6'
curl -X POST "$M/evaluate?folds=2"
expect '.tested == 6 and .accuracy == 1'

# Copy it, as to another server.
curl "$M/export" >gallery.bin
curl "$M-copy/import" --data-binary @gallery.bin
expect '.images == 6'

# Erase an image, a subject, and the models.
curl -X DELETE "$M/subjects/a/images/$IMAGE"
curl -X DELETE "$M/subjects/c"
curl "$M"
expect '.subjects == 2 and .images == 3'
curl -X DELETE "$M"
curl -X DELETE "$M-copy"
