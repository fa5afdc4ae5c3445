# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_editgate_global_optspecs
    string join \n C= json session= color= h/help V/version
end

function __fish_editgate_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_editgate_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_editgate_using_subcommand
    set -l cmd (__fish_editgate_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c editgate -n "__fish_editgate_needs_command" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_needs_command" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_needs_command" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_needs_command" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_needs_command" -s V -l version -d 'Print version'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "read" -d 'Show files with line numbers, and record their versions'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "view" -d 'Show files with line numbers, and record their versions'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "edit" -d 'Replace the one exact match of a text'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "str-replace" -d 'Replace the one exact match of a text'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "write" -d 'Create a file, or replace all of its text'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "create" -d 'Create a file, or replace all of its text'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "insert" -d 'Insert whole lines after a line'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "append" -d 'Add text at the end of a file; it needs no read'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "rm" -d 'Remove a file'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "mv" -d 'Move a file to a name that is free'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "apply" -d 'Apply a patch or a list of operations as one transaction'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "run" -d 'Run a command on a copy of the project, and land what it changed'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "record" -d 'Run a command in the project, and record what it changed'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "tx" -d 'Hold several changes, then verify and land them as one'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "status" -d 'Show the checks, what agents did, and what needs a look'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "log" -d 'List revisions or turns, newest first'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "show" -d 'Show a turn\'s changes, or a revision with its verifiers\' output'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "diff" -d 'Show the agents\' uncommitted changes, or those since a revision'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "review" -d 'Go through the agents\' hunks, and keep or reject each'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "blame" -d 'Show which session wrote each line of a file, and for which prompt'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "undo" -d 'Reverse a change, keeping what others did since'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "rollback" -d 'Reverse a change, keeping what others did since'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "redo" -d 'Reverse the newest undo that still stands'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "restore" -d 'Put files back as they were at a revision'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "checkpoint" -d 'Name the present state of the working tree, to restore it later'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "turn" -d 'Begin a turn: the session\'s work for one prompt'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "promote" -d 'Make a git commit of the agents\' uncommitted work'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "commit" -d 'Make a git commit of the agents\' uncommitted work'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "sessions" -d 'List the sessions, and the files that each changed'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "setup" -d 'Set editgate up for your agents, pre-commit or GitHub'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "mcp" -d 'Serve the operations as MCP tools over stdio'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "call" -d 'Answer JSON requests from stdin, one result line each'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "hook" -d 'Check and record an agent\'s own edits and commands; its hooks run this'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "tools" -d 'Print the operations as tool definitions for a model'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "init" -d 'Write .editgate.toml, with verifiers that suit the project'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "trust" -d 'Agree to this project\'s .editgate.toml as it is now'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "verify" -d 'Run the verifiers on the working tree, with the held changes'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "doctor" -d 'Examine the config, the history, the agents\' hooks and the stage'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "uninstall" -d 'Remove editgate\'s hooks, config and history from this project'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "check" -d 'Run the guards and verifiers on a git diff, whoever made it'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "gc" -d 'Pack the history, and drop idle sessions and stages'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "git" -d 'Run a git command that reads the history'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "sweep" -d 'List or remove old files in scratch folders'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "breaker" -d 'Show or reset the breaker that stops recovery from stale edits'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "incidents" -d 'List the incidents that recovery and failed rollbacks have raised'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "man" -d 'Print the manual page'
complete -c editgate -n "__fish_editgate_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c editgate -n "__fish_editgate_using_subcommand read" -l lines -d 'Only lines A to B, counted from 1; A: runs to the end' -r
complete -c editgate -n "__fish_editgate_using_subcommand read" -l rev -d 'Read the file as of a revision, and record nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand read" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand read" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand read" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand read" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand read" -l raw -d 'Print the exact bytes, uncut'
complete -c editgate -n "__fish_editgate_using_subcommand read" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand read" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand view" -l lines -d 'Only lines A to B, counted from 1; A: runs to the end' -r
complete -c editgate -n "__fish_editgate_using_subcommand view" -l rev -d 'Read the file as of a revision, and record nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand view" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand view" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand view" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand view" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand view" -l raw -d 'Print the exact bytes, uncut'
complete -c editgate -n "__fish_editgate_using_subcommand view" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand view" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l old -d 'The text to replace, exactly as the file has it' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l new -d 'The text to put in its place' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l old-file -d 'Take the old text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l new-file -d 'Take the new text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l all -d 'Replace every match'
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand edit" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand edit" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l old -d 'The text to replace, exactly as the file has it' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l new -d 'The text to put in its place' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l old-file -d 'Take the old text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l new-file -d 'Take the new text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l all -d 'Replace every match'
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand str-replace" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand write" -l text -d 'The text; without this or --from, it is read from stdin' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l from -d 'Take the text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand write" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand write" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand write" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand write" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand write" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand write" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand write" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand create" -l text -d 'The text; without this or --from, it is read from stdin' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l from -d 'Take the text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand create" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand create" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand create" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand create" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand create" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand create" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand create" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l after-line -d 'The line to insert after; 0 is the top' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l text -d 'The text; without this or --from, it is read from stdin' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l from -d 'Take the text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand insert" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand insert" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand append" -l text -d 'The text; without this or --from, it is read from stdin' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l from -d 'Take the text from FILE (- is stdin)' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand append" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand append" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand append" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand append" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand append" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand append" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand append" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand rm" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand rm" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand mv" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand mv" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l format -d 'The patch\'s format [default: told from the patch]' -r -f -a "json\t''
unified\t''
codex\t''
search-replace\t''"
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand apply" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand apply" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand run" -l timeout -d 'Stop the command after this long' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l expect -d 'The version that the file must have, in place of a read: 7 or more hex digits, or none' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l encoding -d 'The file\'s encoding, if it is neither UTF-8 nor marked by a BOM' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand run" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand run" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand run" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand run" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand run" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand record" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand record" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand record" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand record" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand record" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "begin" -d 'Start holding this session\'s changes'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "status" -d 'List the held files'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "diff" -d 'Show the held changes'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "drop" -d 'Take files out of the transaction'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "commit" -d 'Verify all held changes once, and land them as one revision'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "abort" -d 'Discard all held changes'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and not __fish_seen_subcommand_from begin status diff drop commit abort help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from begin" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from begin" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from begin" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from begin" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from begin" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from status" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from status" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from status" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from status" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from diff" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from diff" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from diff" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from diff" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from drop" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from drop" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from drop" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from drop" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from drop" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from commit" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from abort" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from abort" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from abort" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from abort" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from abort" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "begin" -d 'Start holding this session\'s changes'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "status" -d 'List the held files'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "diff" -d 'Show the held changes'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "drop" -d 'Take files out of the transaction'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "commit" -d 'Verify all held changes once, and land them as one revision'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "abort" -d 'Discard all held changes'
complete -c editgate -n "__fish_editgate_using_subcommand tx; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c editgate -n "__fish_editgate_using_subcommand status" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand status" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand status" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand status" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand log" -s n -l limit -d 'How many to list (at most 100 with --json)' -r
complete -c editgate -n "__fish_editgate_using_subcommand log" -l before -d 'Start after this revision, to get the next page' -r
complete -c editgate -n "__fish_editgate_using_subcommand log" -l by -d 'Only this session\'s revisions (a unique start of its id will do)' -r
complete -c editgate -n "__fish_editgate_using_subcommand log" -l since -d 'Only since then, such as "2 hours ago", "yesterday" or "2026-01-31"' -r
complete -c editgate -n "__fish_editgate_using_subcommand log" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand log" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand log" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand log" -l turns -d 'List turns instead: what was changed for each prompt'
complete -c editgate -n "__fish_editgate_using_subcommand log" -s p -l patch -d 'Show each revision\'s diff'
complete -c editgate -n "__fish_editgate_using_subcommand log" -l oneline -d 'As git\'s. Each is on one line anyway'
complete -c editgate -n "__fish_editgate_using_subcommand log" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand log" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand show" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand show" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand show" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand show" -l stat -d 'For a turn, only how many lines each file has gained and lost'
complete -c editgate -n "__fish_editgate_using_subcommand show" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand show" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l by -d 'Only this session\'s changes (a unique start of its id will do)' -r
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l turn -d 'Only what one turn changed; without an id, the newest that is not yet undone' -r
complete -c editgate -n "__fish_editgate_using_subcommand diff" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l all -d 'The whole working tree against a checkpoint, whoever changed it'
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l stat -d 'Only how many lines each file has gained and lost'
complete -c editgate -n "__fish_editgate_using_subcommand diff" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand review" -l turn -d 'A turn\'s hunks, committed or not; without an id, the newest turn\'s' -r
complete -c editgate -n "__fish_editgate_using_subcommand review" -l mine -d 'Say that these hunks are your own work, so that undo and promote leave them' -r
complete -c editgate -n "__fish_editgate_using_subcommand review" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand review" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand review" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand review" -l all -d 'Show the hunks that were kept earlier too'
complete -c editgate -n "__fish_editgate_using_subcommand review" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand review" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand blame" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand blame" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand blame" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand blame" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand blame" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l turn -d 'Reverse a turn, as one revision; without an id, the newest that is not yet undone' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l by -d 'Another session\'s changes, and its subagents\' (a unique start of its id will do)' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l hunk -d 'Take out these pending hunks instead; `diff` lists their ids' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l path -d 'Only in this file or directory; repeatable' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand undo" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l all -d 'Reverse every change of the session, as one revision'
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l pending -d 'Only what is not committed yet'
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l markers -d 'Where later work overlaps, land conflict markers instead of refusing'
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand undo" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand undo" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l turn -d 'Reverse a turn, as one revision; without an id, the newest that is not yet undone' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l by -d 'Another session\'s changes, and its subagents\' (a unique start of its id will do)' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l hunk -d 'Take out these pending hunks instead; `diff` lists their ids' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l path -d 'Only in this file or directory; repeatable' -r -F
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l all -d 'Reverse every change of the session, as one revision'
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l pending -d 'Only what is not committed yet'
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l markers -d 'Where later work overlaps, land conflict markers instead of refusing'
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand rollback" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand redo" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand redo" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand redo" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand redo" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l expect-head -d 'Refuse if the history\'s newest revision is no longer REV' -r
complete -c editgate -n "__fish_editgate_using_subcommand restore" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand restore" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l all -d 'Put back the whole working tree as a checkpoint has it, whoever changed it; what that discards is saved first'
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l force -d 'Discard your own changes too, after saving them in the history'
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand restore" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand restore" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -l delete -d 'Remove the checkpoint instead'
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -l list -d 'List the checkpoints instead'
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand checkpoint" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand turn" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand turn" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand turn" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand turn" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand turn" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -s m -l message -d 'The commit\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l by -d 'Only the files that this session changed (a unique start of its id will do)' -r
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l hunk -d 'Commit only these hunks; `diff` lists their ids' -r
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l allow -d 'Override this finding of `check` for the files, in a hook and by a trailer; repeatable' -r
complete -c editgate -n "__fish_editgate_using_subcommand promote" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l split -d 'Commit only the sessions\' hunks out of files that also hold other work'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l kept -d 'Commit the hunks that you kept in `review`'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l force -d 'Commit files whole, even if others changed them too'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l no-verify -d 'Commit without running the verifiers'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l dry-run -d 'List the files, and commit nothing'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand promote" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -s m -l message -d 'The commit\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l by -d 'Only the files that this session changed (a unique start of its id will do)' -r
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l hunk -d 'Commit only these hunks; `diff` lists their ids' -r
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l allow -d 'Override this finding of `check` for the files, in a hook and by a trailer; repeatable' -r
complete -c editgate -n "__fish_editgate_using_subcommand commit" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l split -d 'Commit only the sessions\' hunks out of files that also hold other work'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l kept -d 'Commit the hunks that you kept in `review`'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l force -d 'Commit files whole, even if others changed them too'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l no-verify -d 'Commit without running the verifiers'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l dry-run -d 'List the files, and commit nothing'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand commit" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand sessions" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand sessions" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand sessions" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand sessions" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand sessions" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand setup" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand setup" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand setup" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand setup" -l user -d 'Set the agent up for all of your projects, rather than for this one'
complete -c editgate -n "__fish_editgate_using_subcommand setup" -l remove -d 'Take out what `setup` added to the agent\'s settings'
complete -c editgate -n "__fish_editgate_using_subcommand setup" -l print -d 'Show the diff, and write nothing. With HOST and into a pipe, print the whole files'
complete -c editgate -n "__fish_editgate_using_subcommand setup" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand setup" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -l from -d 'The settings that hold this server. One for all projects obeys only those that are trusted' -r -f -a "project\t''
user\t''
plugin\t''"
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -l read-only -d 'Offer only the tools that change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -l lean -d 'Spare a model\'s context: fewer tools, results as text alone, and shorter reads'
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand mcp" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand call" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand call" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand call" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand call" -l brief -d 'Answer with only {content, is_error}, and refuse with only the message'
complete -c editgate -n "__fish_editgate_using_subcommand call" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand call" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand hook" -l from -d 'The settings that hold this hook, so that an event that several send counts once' -r -f -a "project\t''
user\t''
plugin\t''"
complete -c editgate -n "__fish_editgate_using_subcommand hook" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand hook" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand hook" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand hook" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand hook" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand tools" -l format -d 'Whose API they are for' -r -f -a "anthropic\t''
openai\t''
mcp\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tools" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand tools" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand tools" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand tools" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand tools" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand init" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand init" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand init" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand init" -l stepwise -d 'For agents: let a change wait for the changes that complete it. With an existing file, print what to change'
complete -c editgate -n "__fish_editgate_using_subcommand init" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand init" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand trust" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand trust" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand trust" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand trust" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand trust" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand verify" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand verify" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand verify" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand verify" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand verify" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand doctor" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand doctor" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand doctor" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand doctor" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand uninstall" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand uninstall" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand uninstall" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand uninstall" -s y -l yes -d 'Do not ask'
complete -c editgate -n "__fish_editgate_using_subcommand uninstall" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand uninstall" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand check" -l range -d 'Judge HEAD against its merge base with BASE, by BASE\'s config' -r
complete -c editgate -n "__fish_editgate_using_subcommand check" -l allow -d 'Override the findings with this code; repeatable' -r
complete -c editgate -n "__fish_editgate_using_subcommand check" -l format -d 'Print a report in this format on stdout, whatever the exit status' -r -f -a "text\t''
json\t''
github\t''
sarif\t''"
complete -c editgate -n "__fish_editgate_using_subcommand check" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand check" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand check" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand check" -l staged -d 'Judge what is staged (the default, unless pre-commit names a range)'
complete -c editgate -n "__fish_editgate_using_subcommand check" -l worktree -d 'Judge the working tree against HEAD, untracked files included'
complete -c editgate -n "__fish_editgate_using_subcommand check" -l no-verify -d 'Run no verifiers'
complete -c editgate -n "__fish_editgate_using_subcommand check" -l gated -d 'Also report files whose content did not come through editgate'
complete -c editgate -n "__fish_editgate_using_subcommand check" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand gc" -l keep -d 'Also drop revisions older than AGE, such as 90d' -r
complete -c editgate -n "__fish_editgate_using_subcommand gc" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand gc" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand gc" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand gc" -l auto -d 'Only do the quick packing, at low priority, and only if it is due; changes start this by themselves'
complete -c editgate -n "__fish_editgate_using_subcommand gc" -l copies -d 'Only drop the copies of ignored files and large data that commands have destroyed'
complete -c editgate -n "__fish_editgate_using_subcommand gc" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand gc" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand git" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand git" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand git" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand git" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand git" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l allow -d 'Override a guard for this change; the revision records it' -r -f -a "not_read\t''
partial_read\t''
truncation\t''
placeholder\t''
line_numbers\t''
hard_link\t''
syntax\t''
already_failing\t''
conflict_marker\t''
encoding_changed\t''
line_endings_changed\t''"
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l verify -d 'One more verifier, run after the configured ones' -r
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -s m -l message -d 'The revision\'s message' -r
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l key -d 'Make a repeat of this request return the first result and do nothing' -r
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l trace-id -d 'The caller\'s trace, kept in the revision; with --call-id it makes a key' -r
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l call-id -d 'The caller\'s id for this call, kept in the revision' -r
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l apply -d 'Remove the files, as one revision'
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l dry-run -d 'Check everything and show the diff, but change nothing'
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand sweep" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -f -a "status" -d 'Say whether it is open and why, with the counts of recovery\'s outcomes'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -f -a "reset" -d 'Close it, after a review of the incidents'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and not __fish_seen_subcommand_from status reset help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from status" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from status" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from status" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from status" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -l reviewed-by -d 'Who reviewed them' -r
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -l force -d 'Do not wait for the cooldown'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from reset" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from help" -f -a "status" -d 'Say whether it is open and why, with the counts of recovery\'s outcomes'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from help" -f -a "reset" -d 'Close it, after a review of the incidents'
complete -c editgate -n "__fish_editgate_using_subcommand breaker; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c editgate -n "__fish_editgate_using_subcommand incidents" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand incidents" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand incidents" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand incidents" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand incidents" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand completions" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand completions" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand completions" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand completions" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand completions" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand man" -s C -d 'Run as if started in DIR' -r -f -a "(__fish_complete_directories)"
complete -c editgate -n "__fish_editgate_using_subcommand man" -l session -d 'Whose reads count [default: $EDITGATE_SESSION, the agent host\'s session, or "default"]' -r
complete -c editgate -n "__fish_editgate_using_subcommand man" -l color -d 'When to use colour' -r -f -a "auto\t''
always\t''
never\t''"
complete -c editgate -n "__fish_editgate_using_subcommand man" -l json -d 'Print the result as one line of JSON on stdout'
complete -c editgate -n "__fish_editgate_using_subcommand man" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "read" -d 'Show files with line numbers, and record their versions'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "edit" -d 'Replace the one exact match of a text'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "write" -d 'Create a file, or replace all of its text'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "insert" -d 'Insert whole lines after a line'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "append" -d 'Add text at the end of a file; it needs no read'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "rm" -d 'Remove a file'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "mv" -d 'Move a file to a name that is free'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "apply" -d 'Apply a patch or a list of operations as one transaction'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "run" -d 'Run a command on a copy of the project, and land what it changed'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "record" -d 'Run a command in the project, and record what it changed'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "tx" -d 'Hold several changes, then verify and land them as one'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "status" -d 'Show the checks, what agents did, and what needs a look'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "log" -d 'List revisions or turns, newest first'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "show" -d 'Show a turn\'s changes, or a revision with its verifiers\' output'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "diff" -d 'Show the agents\' uncommitted changes, or those since a revision'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "review" -d 'Go through the agents\' hunks, and keep or reject each'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "blame" -d 'Show which session wrote each line of a file, and for which prompt'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "undo" -d 'Reverse a change, keeping what others did since'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "redo" -d 'Reverse the newest undo that still stands'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "restore" -d 'Put files back as they were at a revision'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "checkpoint" -d 'Name the present state of the working tree, to restore it later'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "turn" -d 'Begin a turn: the session\'s work for one prompt'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "promote" -d 'Make a git commit of the agents\' uncommitted work'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "sessions" -d 'List the sessions, and the files that each changed'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "setup" -d 'Set editgate up for your agents, pre-commit or GitHub'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "mcp" -d 'Serve the operations as MCP tools over stdio'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "call" -d 'Answer JSON requests from stdin, one result line each'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "hook" -d 'Check and record an agent\'s own edits and commands; its hooks run this'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "tools" -d 'Print the operations as tool definitions for a model'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "init" -d 'Write .editgate.toml, with verifiers that suit the project'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "trust" -d 'Agree to this project\'s .editgate.toml as it is now'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "verify" -d 'Run the verifiers on the working tree, with the held changes'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "doctor" -d 'Examine the config, the history, the agents\' hooks and the stage'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "uninstall" -d 'Remove editgate\'s hooks, config and history from this project'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "check" -d 'Run the guards and verifiers on a git diff, whoever made it'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "gc" -d 'Pack the history, and drop idle sessions and stages'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "git" -d 'Run a git command that reads the history'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "sweep" -d 'List or remove old files in scratch folders'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "breaker" -d 'Show or reset the breaker that stops recovery from stale edits'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "incidents" -d 'List the incidents that recovery and failed rollbacks have raised'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "man" -d 'Print the manual page'
complete -c editgate -n "__fish_editgate_using_subcommand help; and not __fish_seen_subcommand_from read edit write insert append rm mv apply run record tx status log show diff review blame undo redo restore checkpoint turn promote sessions setup mcp call hook tools init trust verify doctor uninstall check gc git sweep breaker incidents completions man help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from tx" -f -a "begin" -d 'Start holding this session\'s changes'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from tx" -f -a "status" -d 'List the held files'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from tx" -f -a "diff" -d 'Show the held changes'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from tx" -f -a "drop" -d 'Take files out of the transaction'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from tx" -f -a "commit" -d 'Verify all held changes once, and land them as one revision'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from tx" -f -a "abort" -d 'Discard all held changes'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from breaker" -f -a "status" -d 'Say whether it is open and why, with the counts of recovery\'s outcomes'
complete -c editgate -n "__fish_editgate_using_subcommand help; and __fish_seen_subcommand_from breaker" -f -a "reset" -d 'Close it, after a review of the incidents'
