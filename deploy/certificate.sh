#!/bin/sh
# Writes FOLDER/NAME.crt and NAME.key for these host names, valid for a year. The private
# authority that signs them, ca.crt and ca.key, is made on the first run. Run it again to renew.
set -eu

if [ $# -lt 3 ]; then
    echo "Usage: $0 FOLDER NAME HOST..." >&2
    exit 2
fi
folder=$1 name=$2
shift 2
case $name in ca | "" | *[!A-Za-z0-9_-]*)
    echo "NAME takes letters, digits, - and _, and cannot be ca." >&2
    exit 2 ;;
esac

hosts=
for host; do
    case $host in
        *:*) kind=IP ;;
        *[!0-9.]*) kind=DNS ;;
        *) kind=IP ;;
    esac
    hosts=${hosts:+$hosts,}$kind:$host
done

umask 077
mkdir -p "$folder"
draft=$(mktemp -d "$folder/.draft.XXXXXX")
trap 'rm -r "$draft"' EXIT

cat > "$draft/openssl.conf" <<END
[req]
distinguished_name = subject
[subject]
[authority]
basicConstraints = critical,CA:true
keyUsage = critical,keyCertSign,cRLSign
subjectKeyIdentifier = hash
[holder]
basicConstraints = critical,CA:false
keyUsage = critical,digitalSignature
extendedKeyUsage = serverAuth,clientAuth
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid
subjectAltName = $hosts
END

issue() {
    holder=$1
    shift
    openssl req -x509 -config "$draft/openssl.conf" -noenc -newkey ec \
        -pkeyopt ec_paramgen_curve:P-256 -keyout "$draft/key" -out "$draft/crt" "$@" \
        2> "$draft/errors" || { cat "$draft/errors" >&2; exit 1; }
    chmod 644 "$draft/crt"
    mv "$draft/key" "$folder/$holder.key"
    mv "$draft/crt" "$folder/$holder.crt"
}

if [ ! -e "$folder/ca.crt" ]; then
    issue ca -extensions authority -days 3650 -subj "/CN=Taskloom CA $(openssl rand -hex 4)"
fi
issue "$name" -extensions holder -days 365 -subj "/CN=$name" \
    -CA "$folder/ca.crt" -CAkey "$folder/ca.key"
