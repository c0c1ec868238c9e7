#include "app/export/markup.h"

#include <QFile>
#include <hb-subset.h>

#include <array>
#include <memory>

namespace blockscope {
namespace {

template <typename Object>
std::unique_ptr<Object, void (*)(Object*)> ownedBy(void (*destroy)(Object*), Object* object) {
    return {object, destroy};
}

/// The whole font if it cannot be cut.
QByteArray fontSubset(const QByteArray& font, const QString& characters) {
    const auto blob = ownedBy(hb_blob_destroy, hb_blob_create(font.constData(), font.size(),
                                                              HB_MEMORY_MODE_READONLY, nullptr, nullptr));
    const auto face = ownedBy(hb_face_destroy, hb_face_create(blob.get(), 0));
    const auto wanted = ownedBy(hb_subset_input_destroy, hb_subset_input_create_or_fail());
    if (!wanted)
        return font;
    for (const uint character : characters.toUcs4())
        hb_set_add(hb_subset_input_unicode_set(wanted.get()), character);
    hb_subset_input_set_flags(wanted.get(), HB_SUBSET_FLAGS_NO_HINTING);
    const auto subset = ownedBy(hb_face_destroy, hb_subset_or_fail(face.get(), wanted.get()));
    if (!subset)
        return font;
    const auto cut = ownedBy(hb_blob_destroy, hb_face_reference_blob(subset.get()));
    unsigned size = 0;
    const char* bytes = hb_blob_get_data(cut.get(), &size);
    return {bytes, size};
}

} // namespace

QString markupText(const QString& text) {
    constexpr char16_t kControlPictures = 0x2400;
    constexpr char16_t kFirstNonCharacter = 0xfffe;
    // The round trip fixes half of a surrogate pair.
    QString legal = QString::fromUtf8(text.toUtf8());
    for (QChar& each : legal) {
        if (each.unicode() < ' ' && each != '\t' && each != '\n')
            each = QChar(kControlPictures + each.unicode());
        else if (each.unicode() >= kFirstNonCharacter)
            each = QChar::ReplacementCharacter;
    }
    return legal.toHtmlEscaped();
}

QString textElement(const QString& tag, const QString& text, const QString& attributes) {
    return "<" + tag + (attributes.isEmpty() ? "" : " " + attributes) + ">" + markupText(text) + "</" + tag +
           ">";
}

QString embeddedFonts(const QString& characters) {
    struct Face {
        const char* file;
        const char* family;
        const char* weight;
    };
    QString rules;
    for (const Face& face :
         std::array{Face{"Inter-Regular.otf", "Inter", "400"}, Face{"Inter-SemiBold.otf", "Inter", "600"},
                    Face{"JetBrainsMono-Regular.ttf", "JetBrains Mono", "400"}}) {
        QFile file(QString(":/fonts/") + face.file);
        if (file.open(QIODevice::ReadOnly))
            rules += QString("@font-face{font-family:'%1';font-weight:%2;src:url(data:font/%3;base64,%4)}\n")
                         .arg(face.family, face.weight, file.fileName().right(3),
                              fontSubset(file.readAll(), characters).toBase64());
    }
    return rules;
}

} // namespace blockscope
