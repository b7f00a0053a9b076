-- Every change to a gallery. Redis runs a script as one step and logs it as one transaction. When it is full it
-- refuses a script only at the first write, so a change is applied wholly or not at all. Erasures begin with a
-- deletion, which a full Redis allows. gallery.h describes the keys.
--
-- The arguments are a change's name, the model's name and uid, the time, and then the change's own.
-- The reply is an outcome, followed by the change's results if that is "ok".

local FORMAT = 1
local head, faces, owners, images, order, subjects, models, purged = unpack(KEYS)
local change, name, uid, now = unpack(ARGV, 1, 4)
local FIRST = 5
local call = redis.call

local function advance()
    call('HSET', head, 'updated', now)
    return call('HINCRBY', head, 'revision', 1)
end

local function finish_erasure()
    call('DEL', purged)
    call('HSET', head, 'reshaped', advance())
end

local function add_image(subject, id, revision)
    call('HSET', owners, id, subject)
    call('ZADD', images, 0, subject .. '\0' .. id)
    call('ZADD', order, revision, subject .. '\0' .. id)
    call('ZADD', subjects, 0, subject)
end

local function remove_member(member)
    call('ZREM', images, member)
    call('ZREM', order, member)
end

local function members_of(subject, most)
    return call('ZRANGEBYLEX', images, '[' .. subject .. '\0', '(' .. subject .. '\1', 'LIMIT', 0, most or -1)
end

local function erase_image(subject, id)
    remove_member(subject .. '\0' .. id)
    call('HDEL', faces, id)
    call('HDEL', owners, id)
end

local changes = {}

-- Settings, then a subject, an id and a file for each image; the last two are empty for a subject with none.
function changes.create(settings)
    call('HSET', head, 'format', FORMAT, 'uid', uid, 'settings', settings, 'created', now)
    call('ZADD', models, 0, name)
    local revision = advance()
    for i = FIRST + 1, #ARGV, 3 do
        call('ZADD', subjects, 0, ARGV[i])
        if ARGV[i + 1] ~= '' then
            add_image(ARGV[i], ARGV[i + 1], revision)
            call('HSET', faces, ARGV[i + 1], ARGV[i + 2])
        end
    end
    return {'ok'}
end

-- A new uid means that the stored faces would no longer fit, and turns away enrolments that are under way.
function changes.configure(revision, settings, new_uid, most_images)
    local count = call('ZCARD', images)
    if call('HGET', head, 'configured') ~= (revision ~= '0' and revision) then return {'raced'} end
    if new_uid ~= uid and count > 0 then return {'occupied'} end
    if count > tonumber(most_images) then return {'full'} end
    call('HSET', head, 'settings', settings, 'uid', new_uid)
    call('HSET', head, 'configured', advance())
    return {'ok'}
end

function changes.touch()
    advance()
    return {'ok'}
end

function changes.delete()
    call('UNLINK', head, faces, owners, images, order, subjects, purged)
    call('ZREM', models, name)
    return {'ok'}
end

-- An id is a hash of the subject and the file, so it is another subject's only after a renaming.
local function free_id(subject, id)
    local owner = call('HGET', owners, id)
    while owner and owner ~= subject do
        id = id:sub(1, 24) .. redis.sha1hex(id):sub(1, 12)
        owner = call('HGET', owners, id)
    end
    return id, not owner
end

-- After the named arguments come an id and a file for each image. The results are the ids.
function changes.enrol(subject, most_images)
    local reply, files, count = {'ok'}, {}, 0
    for i = FIRST + 2, #ARGV, 2 do
        local id, is_new = free_id(subject, ARGV[i])
        reply[#reply + 1] = id
        if is_new and not files[id] then
            files[id], count = ARGV[i + 1], count + 1
        end
    end
    if count == 0 then return reply end
    if call('ZCARD', images) + count > tonumber(most_images) then return {'full'} end
    local revision = advance()
    for id, file in pairs(files) do
        add_image(subject, id, revision)
        call('HSET', faces, id, file)
    end
    return reply
end

function changes.add_subject(subject)
    return {call('ZADD', subjects, 0, subject) == 1 and 'ok' or 'subject_exists'}
end

function changes.rename_subject(subject, new_name)
    if not call('ZSCORE', subjects, subject) then return {'no_subject'} end
    if subject == new_name then return {'ok'} end
    call('ZADD', subjects, 0, new_name)
    call('ZREM', subjects, subject)
    for _, member in ipairs(members_of(subject)) do
        add_image(new_name, member:sub(#subject + 2), call('ZSCORE', order, member))
        remove_member(member)
    end
    finish_erasure()
    return {'ok'}
end

-- An empty subject stands for all. The results are how many images and subjects there were.
function changes.erase_subject(subject, keep)
    local reply = {'ok', call('ZCARD', images), call('ZCARD', subjects)}
    if subject == '' then
        call('UNLINK', faces, owners, images, order)
        if keep == '' then call('UNLINK', subjects) end
    else
        if not call('ZSCORE', subjects, subject) then return {'no_subject'} end
        local members = members_of(subject)
        for _, member in ipairs(members) do erase_image(subject, member:sub(#subject + 2)) end
        if keep == '' then call('ZREM', subjects, subject) end
        reply = {'ok', #members, 1}
    end
    finish_erasure()
    return reply
end

-- After the named arguments come ids. Unless `subject` is empty, only that subject's are erased. The results are
-- each id's subject, or nil where nothing was erased.
function changes.erase_images(subject, keep)
    local reply, erased = {'ok'}, false
    for i = FIRST + 2, #ARGV do
        local owner = call('HGET', owners, ARGV[i])
        owner = (subject == '' or owner == subject) and owner
        reply[#reply + 1] = owner
        if owner then
            erased = true
            erase_image(owner, ARGV[i])
            if keep == '' and #members_of(owner, 1) == 0 then call('ZREM', subjects, owner) end
        end
    end
    if erased then finish_erasure() end
    return reply
end

local format, stored_uid = unpack(call('HMGET', head, 'format', 'uid'))
if format and tonumber(format) > FORMAT then return {'newer'} end
if change == 'create' then
    if format then return {'exists'} end
elseif not format then
    return {'missing'}
elseif stored_uid ~= uid then
    return {'raced'}
end
return changes[change](unpack(ARGV, FIRST, math.min(#ARGV, FIRST + 3)))
